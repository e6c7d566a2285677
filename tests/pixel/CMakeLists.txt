saltus_add_library(pixel_generator SOURCES generator.c damage.c DEPENDS pixel)
target_include_directories(saltus_pixel_generator PUBLIC ${PROJECT_SOURCE_DIR}/apps/pixel)

saltus_add_test(test_pixel SOURCES every_device.c digis.c clusters.c DEPENDS pixel_generator)
saltus_add_test(test_pixel_commands SOURCES commands.c DEPENDS pixel_generator)

if(SALTUS_SANITIZE MATCHES fuzzer)
  saltus_add_executable(fuzz_pixel SOURCES fuzz.c DEPENDS pixel_generator)
  target_link_options(fuzz_pixel PRIVATE -fsanitize=fuzzer)
  # Tracing the comparisons of its 307,200 routes would take most of each run.
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/apps/pixel/routes.c TARGET_DIRECTORY saltus_pixel
               PROPERTY COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
else()
  # Only compiled, so that it does not rot.
  saltus_add_library(fuzz_pixel SOURCES fuzz.c DEPENDS pixel_generator)
endif()
