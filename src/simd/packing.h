/* For instruction sets that shuffle bytes: how to pack the low 16 bits of a quad's chosen lanes, by their bit mask. */
#define LOW_BYTES(lane) 4 * (lane), 4 * (lane) + 1
static const uint8_t simd_packing[16][16] = {
    {0},
    {LOW_BYTES(0)},
    {LOW_BYTES(1)},
    {LOW_BYTES(0), LOW_BYTES(1)},
    {LOW_BYTES(2)},
    {LOW_BYTES(0), LOW_BYTES(2)},
    {LOW_BYTES(1), LOW_BYTES(2)},
    {LOW_BYTES(0), LOW_BYTES(1), LOW_BYTES(2)},
    {LOW_BYTES(3)},
    {LOW_BYTES(0), LOW_BYTES(3)},
    {LOW_BYTES(1), LOW_BYTES(3)},
    {LOW_BYTES(0), LOW_BYTES(1), LOW_BYTES(3)},
    {LOW_BYTES(2), LOW_BYTES(3)},
    {LOW_BYTES(0), LOW_BYTES(2), LOW_BYTES(3)},
    {LOW_BYTES(1), LOW_BYTES(2), LOW_BYTES(3)},
    {LOW_BYTES(0), LOW_BYTES(1), LOW_BYTES(2), LOW_BYTES(3)},
};
