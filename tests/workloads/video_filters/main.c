/* Filters a clip frame by frame. */
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 320, HEIGHT = 200, PIXELS = WIDTH * HEIGHT };

static int read_frame(FILE *in, unsigned char *frame)
{
    return fread(frame, 1, PIXELS, in) == PIXELS;
}

/* An edge-preserving filter that runs along the pixels. */
static void denoise(const unsigned char *in, float *out)
{
    float level = in[0];
    for (int i = 0; i < PIXELS; i++) {
        float step = in[i] - level;
        level += step * (step * step + 20) / (step * step + 100);
        out[i] = level;
    }
}

static void blend(float *frame, float *history)
{
    for (int i = 0; i < PIXELS; i++)
        frame[i] = history[i] = 0.75f * frame[i] + 0.25f * history[i];
}

/* Keeps sixteen levels, and passes each pixel's error on. */
static void dither(const float *in, unsigned char *out)
{
    float error = 0;
    for (int i = 0; i < PIXELS; i++) {
        int level = (int)((in[i] + error) / 17);
        error = (in[i] + error - 17 * level) * 0.9f;
        out[i] = (unsigned char)level;
    }
}

static void filter_clip(FILE *in, FILE *out)
{
    static float history[PIXELS];
    unsigned char *frame = malloc(PIXELS), *result = malloc(PIXELS);
    float *clean = malloc(PIXELS * sizeof *clean);

    for (;;) {
        if (!read_frame(in, frame))
            break;
        denoise(frame, clean);
        blend(clean, history);
        dither(clean, result);
        fwrite(result, 1, PIXELS, out);
    }
    free(frame);
    free(result);
    free(clean);
}

int main(int argc, char **argv)
{
    static unsigned char scene[2 * PIXELS];
    FILE *in = tmpfile(), *out = tmpfile();
    unsigned hash = 1;
    if (!in || !out)
        return 1;
    for (int i = 0; i < 2 * PIXELS; i++)
        scene[i] = (unsigned char)(i % WIDTH / 2 + ((hash = hash * 1664525 + 1013904223) >> 27));
    for (int frame = 0; frame < (argc > 1 ? atoi(argv[1]) : 10); frame++)
        fwrite(scene + frame * 37 % PIXELS, 1, PIXELS, in);
    rewind(in);

    filter_clip(in, out);

    rewind(out);
    for (size_t got; (got = fread(scene, 1, PIXELS, out)) > 0;)
        for (size_t i = 0; i < got; i += 61)
            hash = hash * 31 + scene[i];
    printf("%08x\n", hash);
    return 0;
}
