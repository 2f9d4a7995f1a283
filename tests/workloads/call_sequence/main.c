/* Simulates two oscillators, and compares their histories. No loop here is parallel. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void simulate(float *history, long steps, double stiffness)
{
    double angle = 1, speed = 0;
    for (long i = 0; i < steps; i++) {
        speed -= 0.01 * stiffness * sin(angle);
        angle += 0.01 * speed;
        history[i] = (float)angle;
    }
}

static double roughness(const float *history, long steps)
{
    double level = 0, worst = 0;
    for (long i = 0; i < steps; i++) {
        level = (level + history[i]) / (1.5 + fabs(level));
        worst = 0.999 * worst + fabs(level - history[i]);
    }
    return worst;
}

static double lag(const float *a, const float *b, long steps)
{
    double estimate = 0;
    for (long i = 0; i < steps; i++)
        estimate += (a[i] - b[i] - estimate) / (2 + fabs(estimate));
    return estimate;
}

int main(int argc, char **argv)
{
    long steps = argc > 1 ? atol(argv[1]) : 1000;
    float *soft = malloc(steps * sizeof *soft), *stiff = malloc(steps * sizeof *stiff);

    simulate(soft, steps, 1.0);
    simulate(stiff, steps, 4.0);
    double soft_roughness = roughness(soft, steps);
    double stiff_roughness = roughness(stiff, steps);
    double soft_lag = lag(soft, stiff, steps);
    double stiff_lag = lag(stiff, soft, steps);

    printf("%.17g %.17g %.17g %.17g\n", soft_roughness, stiff_roughness, soft_lag, stiff_lag);
    free(soft);
    free(stiff);
    return 0;
}
