/* Trajectories and structures: GROMACS's files are read and written again, and seeded frames make a round trip. */
#include <math.h>
#include <string.h>

#include "formats/samples.h"
#include "formats/trajectory.h"
#include "formats/xtc.h"
#include "model/whole.h"

typedef struct Frames {
  int count;
  Frame of[4];
} Frames;

static void *copy_vectors(Arena *arena, float (*vectors)[3], int count) {
  return vectors ? memcpy(test_memory(arena, count, sizeof *vectors), vectors, count * sizeof *vectors) : NULL;
}

static saltus_status read_all(Arena *arena, const void *bytes, size_t size, const char *name, Frames *frames,
                              saltus_error *error) {
  Trajectory *trajectory = NULL;
  const Frame *frame = NULL;
  saltus_status status = trajectory_open_memory(bytes, size, name, &trajectory, error);
  *frames = (Frames){0};
  while (status == SALTUS_OK && (status = trajectory_next(trajectory, &frame, error)) == SALTUS_OK && frame) {
    assert_true(frames->count < (int)COUNT_OF(frames->of));
    Frame *copy = &frames->of[frames->count++];
    *copy = *frame;
    copy->x = copy_vectors(arena, frame->x, frame->atom_count);
    copy->v = copy_vectors(arena, frame->v, frame->atom_count);
    copy->f = copy_vectors(arena, frame->f, frame->atom_count);
  }
  trajectory_close(trajectory);
  return status;
}

static Frames read_sample(Arena *arena, const char *name, saltus_error *error) {
  const Bytes file = sample_bytes(arena, name);
  Frames frames;
  OK(read_all(arena, file.data, file.size, name, &frames, error));
  return frames;
}

/* Empties `out`. */
static Frame read_back(Arena *arena, Buffer *out, const char *name, saltus_error *error) {
  Frames frames;
  OK(read_all(arena, out->data, out->size, name, &frames, error));
  assert_int_equal(frames.count, 1);
  buffer_release(out);
  return frames.of[0];
}

static void expect_vectors(float (*got)[3], float (*wanted)[3], int count, double tolerance) {
  assert_int_equal(got != NULL, wanted != NULL);
  for (int i = 0; got && wanted && i < count; i++) {
    for (int d = 0; d < 3; d++) NEAR(got[i][d], wanted[i][d], tolerance + (tolerance > 0) * 3e-7 * fabsf(wanted[i][d]));
  }
}

static void expect_sample(Arena *arena, Buffer *out, const char *name) {
  const Bytes wanted = sample_bytes(arena, name);
  assert_int_equal(out->size, wanted.size);
  assert_memory_equal(out->data, wanted.data, wanted.size);
  buffer_release(out);
}

/* The numbers are from gmx dump. */
TEST(gromacs_trajectories_are_read) {
  const Frames single = read_sample(arena, "formats/data/plain-2026.trr", error);
  const Frames twice = read_sample(arena, "formats/data/plain-2022.trr", error);
  const Frames packed = read_sample(arena, "formats/data/plain-2026.xtc", error);
  assert_true(single.count == 3 && twice.count == 3 && packed.count == 3);
  assert_true(single.of[1].x && !single.of[1].v && !single.of[1].f);
  NEAR(single.of[2].x[19][1], 1.19947, 1e-5);
  NEAR(single.of[2].v[0][0], -8.68021e-3, 1e-8);
  NEAR(single.of[2].f[0][2], 97.6696, 1e-4);
  for (int n = 0; n < 3; n++) {
    assert_true(single.of[n].step == 3LL * n && twice.of[n].step == 3LL * n && packed.of[n].step == 3LL * n);
    CLOSE(twice.of[n].time, 0.003 * n);
    CLOSE(packed.of[n].time, 0.003 * n);
    assert_memory_equal(&packed.of[n].box, &single.of[n].box, sizeof(Box));
    expect_vectors(packed.of[n].x, single.of[n].x, 20, 0.0005);
    expect_vectors(twice.of[n].x, single.of[n].x, 20, 1e-4);
  }
  NEAR(twice.of[2].box.m[2][0], -0.399947, 1e-6);
}

TEST(writers_give_the_bytes_of_gromacs) {
  const RunInput *input = sample_input(arena, "formats/data/plain-2026.tpr");
  const Frames frames = read_sample(arena, "formats/data/plain-2026.trr", error);
  Buffer out = {0};
  for (int n = 0; n < frames.count; n++) OK(trr_encode(&frames.of[n], &out, error));
  expect_sample(arena, &out, "formats/data/plain-2026.trr");

  const Frame *last = &frames.of[2];
  BondGraph graph;
  OK(whole_create(&input->topology, arena, &graph, error));
  whole_apply(&graph, &last->box, 3, last->x);
  OK(gro_encode(last, &input->topology, &out, error));
  expect_sample(arena, &out, "formats/data/plain-2026.gro");

  const Frame start = {.box = input->state.box, .atom_count = 20, .x = input->state.x};
  OK(pdb_encode(&start, &input->topology, 3, &out, error));
  expect_sample(arena, &out, "formats/data/plain-2026.pdb");
  Frame moving = start;
  moving.v = input->state.v;
  OK(structure_encode("end.G96", &moving, &input->topology, 3, &out, error));
  expect_sample(arena, &out, "formats/data/plain-2026.g96");
  expect_vectors(read_sample(arena, "formats/data/plain-2026.g96", error).of[0].v, moving.v, 20, 1e-9);
}

TEST(pdb_and_g96_trajectories_are_read) {
  const Frames exact = read_sample(arena, "formats/data/plain-2026.trr", error);
  for (int fine = 0; fine < 2; fine++) {
    const Frames text =
        read_sample(arena, fine ? "formats/data/frames-2026.g96" : "formats/data/frames-2026.pdb", error);
    assert_int_equal(text.count, 3);
    for (int n = 0; n < 3; n++) {
      assert_true(text.of[n].has_box && text.of[n].has_time && text.of[n].step == 3LL * n);
      CLOSE(text.of[n].time, 0.003 * n);
      expect_vectors(text.of[n].x, exact.of[n].x, 20, fine ? 1e-9 : 5e-5);
      for (int i = 0; i < 9; i++)
        NEAR(text.of[n].box.m[i / 3][i % 3], exact.of[n].box.m[i / 3][i % 3], fine ? 1e-9 : 3e-4);
    }
  }
}

#define PDB_ATOM "HETATM    1  O   HOH A   1    "
#define PDB_CELL "CRYST1   40.000   50.000   60.000  90.00  90.00  90.00 P 1\n"
#define PDB_XYZ PDB_ATOM "  12.500-250.000  37.500\n"
#define G96_XYZ "POSITIONRED\n# a comment\n 1.25 -25 3.75\nEND\n"

TEST(pdb_and_g96_files_of_other_programs_are_read) {
  static const char *const cases[][2] = {
      {"x.pdb", PDB_CELL "MODEL 1\n" PDB_XYZ "TER\nENDMDL\nMODEL 2\n" PDB_XYZ "ENDMDL\nCONECT\nEND\n"},
      {"x.pdb", PDB_CELL PDB_XYZ "END\r\n" PDB_XYZ},
      {"x.g96", "TITLE\nPOSITION\nEND\n" G96_XYZ G96_XYZ "REMARK\nnone\nEND\nBOX\n4 5 6\nEND\n\n"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    Frames frames;
    OK(read_all(arena, cases[i][1], strlen(cases[i][1]), cases[i][0], &frames, error));
    assert_true(frames.count == 2 && frames.of[1].atom_count == 1 && frames.of[1].has_box && !frames.of[1].has_step);
    assert_memory_equal(&frames.of[1].box, (&(Box){{{4, 0, 0}, {0, 5, 0}, {0, 0, 6}}}), sizeof(Box));
    expect_vectors(frames.of[1].x, (float[][3]){{1.25F, -25, 3.75F}}, 1, 0);
  }
}

TEST(a_pdb_or_g96_file_that_could_be_misread_is_refused_with_its_line) {
  static const char *const cases[][3] = {
      {"x.pdb", PDB_CELL PDB_ATOM "   12.500 -25.000  37.500\n", "line 2: Expected 3 numbers"},
      {"x.pdb", PDB_CELL PDB_ATOM "  12.500 -25.000  37.5", "line 2: Expected 3 numbers"},
      {"x.pdb", "CRYST1   40.000   50.000   60.000  10.00  10.00  90.00\n", "line 1: Expected the edges"},
      {"x.pdb", "REMARK\nEND\n", "no atoms"},
      {"x.g96", "POSITIONRED\n1 2 3\n", "ends inside"},
      {"x.g96", "POSITIONRED\n1 2 3 4\nEND\n", "line 2: Expected 3 numbers"},
      {"x.g96", G96_XYZ "VELOCITYRED\n1 2 3\n1 2 3\nEND\n", "1 positions, but 2 velocities"},
      {"x.g96", G96_XYZ "TIMESTEP\n1 0.1\nEND\n", "frame 2: line 7: The frame has no positions"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    FAILS(read_all(arena, cases[i][1], strlen(cases[i][1]), cases[i][0], &(Frames){0}, error), FORMAT, cases[i][2]);
}

/* Short walks from scattered starts, as molecules are. */
static void *draw_vectors(Arena *arena, uint64_t *seed, int count, double extent) {
  float(*x)[3] = test_memory(arena, count, sizeof *x);
  const double stride = extent * pow(10, draw_between(seed, -5, -1.5));
  for (int i = 0; i < count; i++) {
    const bool jumps = i == 0 || draw_below(seed, 6) == 0;
    for (int d = 0; d < 3; d++)
      x[i][d] =
          (float)(jumps ? draw_between(seed, -extent, extent) : x[i - 1][d] + draw_between(seed, -stride, stride));
  }
  return x;
}

static Frame draw_frame(Arena *arena, uint64_t *seed, int count, double extent) {
  Frame frame = {.step = (int64_t)draw_below(seed, 1ULL << 34),
                 .time = (float)draw_between(seed, -1e6, 1e6),
                 .atom_count = count,
                 .x = draw_vectors(arena, seed, count, extent)};
  const bool skewed = draw_below(seed, 2);
  for (int row = 0; row < 3; row++) {
    for (int d = skewed ? 0 : row; d <= row; d++) frame.box.m[row][d] = (float)draw_between(seed, 1, 200);
  }
  return frame;
}

static void expect_header(const Frame *got, const Frame *wanted) {
  assert_int_equal(got->atom_count, wanted->atom_count);
  assert_int_equal(got->step, (int32_t)(uint32_t)wanted->step);
  NEAR(got->time, wanted->time, 0);
  assert_memory_equal(&got->box, &wanted->box, sizeof(Box));
}

/* From a single grid point to spans that are too wide for one packed number. */
TEST(xtc_frames_come_back_within_half_a_unit) {
  uint64_t seed = 2;
  for (int trial = 0; trial < 300; trial++) {
    const float precision = (float)pow(10, (double)draw_below(&seed, 6));
    const int count = 1 + (int)draw_below(&seed, trial % 2 ? 20 : 600);
    const Frame frame = draw_frame(arena, &seed, count, pow(10, draw_between(&seed, -1, 8.4)) / precision);
    Buffer out = {0};
    OK(xtc_encode_as(&frame, precision, trial % 5 ? XTC_MAGIC : XTC_LARGE_MAGIC, &out, error));
    const Frame back = read_back(arena, &out, "x.xtc", error);
    expect_header(&back, &frame);
    expect_vectors(back.x, frame.x, count, count <= XTC_MAX_PLAIN_ATOMS ? 0 : 0.5 / precision);
  }
}

TEST(trr_frames_come_back_exactly) {
  uint64_t seed = 3;
  for (int parts = 1; parts < 64; parts++) {
    const int count = 1 + (int)draw_below(&seed, 100);
    Frame frame = draw_frame(arena, &seed, count, 1e30);
    if (!(parts & 1)) frame.x = NULL;
    if (parts & 2) frame.v = draw_vectors(arena, &seed, count, 1e-30);
    if (parts & 4) frame.f = draw_vectors(arena, &seed, count, 1e4);
    Buffer out = {0};
    OK(trr_encode(&frame, &out, error));
    const Frame back = read_back(arena, &out, "x.trr", error);
    expect_header(&back, &frame);
    expect_vectors(back.x, frame.x, count, 0);
    expect_vectors(back.v, frame.v, count, 0);
    expect_vectors(back.f, frame.f, count, 0);
  }
}

TEST(gro_frames_come_back_within_half_a_digit) {
  const Topology *topology = &sample_input(arena, "formats/data/plain-2026.tpr")->topology;
  uint64_t seed = 4;
  for (int trial = 0; trial < 100; trial++) {
    Frame frame = draw_frame(arena, &seed, 20, pow(10, draw_between(&seed, -3, 2.8)));
    if (trial % 2) frame.v = draw_vectors(arena, &seed, 20, 50);
    Buffer out = {0};
    OK(gro_encode(&frame, topology, &out, error));
    const Frame back = read_back(arena, &out, "x.gro", error);
    expect_vectors(back.x, frame.x, 20, 0.0005);
    expect_vectors(back.v, frame.v, 20, 0.00005);
    for (int i = 0; i < 9; i++) NEAR(back.box.m[i / 3][i % 3], frame.box.m[i / 3][i % 3], 2e-5);
  }
}

#define ATOM "    1SOL     OW    1"

TEST(gro_files_are_read_as_people_save_them) {
  static const char *const texts[] = {
      "t= 2.5 step= 7\n1\n" ATOM "   1.250  -2.500   3.750\n 4 5 6\n",
      "Water t=   2.50000 step= 7\r\n    1\r\n" ATOM "   1.250  -2.500   3.750\r\n   4.0   5.0   6.0\r\n\r\n\r\n",
      "\xEF\xBB\xBFt= 2.5 step= 7\r 1 \r" ATOM "    1.250000   -2.500000    3.750000  \r4\t5\t6",
      "t= 2.5 step= 7\n1\n" ATOM "   1.25  -2.50   3.75  0.100  0.200  0.300\n 4 5 6 0 0 0 0 0 0\n"};
  for (size_t i = 0; i < COUNT_OF(texts); i++) {
    Frames frames;
    OK(read_all(arena, texts[i], strlen(texts[i]), "x.GRO", &frames, error));
    const Frame wanted = {.step = 7, .time = 2.5, .box = {{{4, 0, 0}, {0, 5, 0}, {0, 0, 6}}}, .atom_count = 1};
    assert_int_equal(frames.count, 1);
    expect_header(frames.of, &wanted);
    expect_vectors(frames.of[0].x, (float[][3]){{1.25F, -2.5F, 3.75F}}, 1, 0);
  }
}

TEST(a_gro_file_that_could_be_misread_is_refused_with_its_line) {
  static const char *const cases[][2] = {
      {"a\n2000000000\n", "line 2: Expected a number of atoms"},
      {"a\n2\n" ATOM "   1.250  -2.500   3.750\n 4 5 6\n", "line 4: Expected atom 2 of 2"},
      {"a\n2\n" ATOM "   1.250  -2.500   3.750\n" ATOM "    1.250  -2.500   3.750\n 4 5 6\n", "line 4: Expected atom"},
      {"a\n1\n" ATOM "   1,250  -2,500   3,750\n 4 5 6\n", "line 3: Expected atom"},
      {"a\n1\n" ATOM "   1.250  -2.500   3.750\n 4 5 nan\n", "line 4: Expected a box"},
      {"a\n1\n" ATOM "   1.250  -2.500   3.750\n", "ends inside"},
      {"\n\n", "empty"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    FAILS(read_all(arena, cases[i][0], strlen(cases[i][0]), "x.gro", &(Frames){0}, error), FORMAT, cases[i][1]);
}

TEST(no_writer_lets_a_nan_through) {
  const Topology *topology = &sample_input(arena, "formats/data/plain-2026.tpr")->topology;
  uint64_t seed = 5;
  Buffer out = {0};
  for (int trial = 0; trial < 4; trial++) {
    Frame frame = draw_frame(arena, &seed, 20, 1);
    if (trial < 2) frame.x[11][2] = trial ? INFINITY : NAN;
    if (trial >= 2) *(trial == 2 ? &frame.time : &frame.box.m[2][1]) = NAN;
    const char *words = trial < 2 ? "atom 12" : "not finite";
    FAILS(xtc_encode(&frame, 1000, &out, error), UNSTABLE, words);
    FAILS(trr_encode(&frame, &out, error), UNSTABLE, words);
    FAILS(gro_encode(&frame, topology, &out, error), UNSTABLE, words);
    FAILS(g96_encode(&frame, topology, &out, error), UNSTABLE, words);
    FAILS(pdb_encode(&frame, topology, 3, &out, error), UNSTABLE, words);
    assert_int_equal(out.size, 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(gromacs_trajectories_are_read),
                                     cmocka_unit_test(writers_give_the_bytes_of_gromacs),
                                     cmocka_unit_test(pdb_and_g96_trajectories_are_read),
                                     cmocka_unit_test(pdb_and_g96_files_of_other_programs_are_read),
                                     cmocka_unit_test(a_pdb_or_g96_file_that_could_be_misread_is_refused_with_its_line),
                                     cmocka_unit_test(xtc_frames_come_back_within_half_a_unit),
                                     cmocka_unit_test(trr_frames_come_back_exactly),
                                     cmocka_unit_test(gro_frames_come_back_within_half_a_digit),
                                     cmocka_unit_test(gro_files_are_read_as_people_save_them),
                                     cmocka_unit_test(a_gro_file_that_could_be_misread_is_refused_with_its_line),
                                     cmocka_unit_test(no_writer_lets_a_nan_through)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
