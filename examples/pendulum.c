// A double pendulum, by a million Runge-Kutta steps. It is chaotic: an error of one bit in one sine grows until no
// digit of the final state is left. Linked with nolibm, every compiler and processor prints the same.
//
//     nolibm emit sin cos sincos float64 --to libm -o nolibm.c
//     cc -O2 -ffp-contract=off examples/pendulum.c nolibm.c -o pendulum && ./pendulum
//
// -ffp-contract=off is for this file's own products and sums. Compilers turn a sin and a cos into one sincos.
#include <math.h>
#include <stdio.h>

enum { STEPS = 1000000 };
static const double STEP = 0.001, GRAVITY = 9.81;

// Two unit masses on rods of unit length: each rod's angle from straight down, and its angular velocity.
typedef struct { double upper, lower, upper_speed, lower_speed; } State;

static State rate(State s) {
    const double sine = sin(s.upper - s.lower), cosine = cos(s.upper - s.lower);
    // Lagrange's equations are 2 upper'' + cosine lower'' = a, and cosine upper'' + lower'' = b.
    const double a = -sine * s.lower_speed * s.lower_speed - 2 * GRAVITY * sin(s.upper);
    const double b = sine * s.upper_speed * s.upper_speed - GRAVITY * sin(s.lower);
    const double determinant = 2 - cosine * cosine;
    return (State){s.upper_speed, s.lower_speed, (a - cosine * b) / determinant, (2 * b - cosine * a) / determinant};
}

static State moved(State s, State by, double time) {
    return (State){s.upper + time * by.upper, s.lower + time * by.lower, s.upper_speed + time * by.upper_speed,
                   s.lower_speed + time * by.lower_speed};
}

static State advanced(State s) {
    const State a = rate(s), b = rate(moved(s, a, STEP / 2)), c = rate(moved(s, b, STEP / 2));
    const State d = rate(moved(s, c, STEP));
    return moved(s, moved(moved(moved(a, b, 2), c, 2), d, 1), STEP / 6);
}

static double energy(State s) {
    const double coupling = s.upper_speed * s.lower_speed * cos(s.upper - s.lower);
    const double kinetic = s.upper_speed * s.upper_speed + s.lower_speed * s.lower_speed / 2 + coupling;
    return kinetic - GRAVITY * (2 * cos(s.upper) + cos(s.lower));
}

int main(void) {
    volatile double height = 2;  // or clang might work out the first step itself, with the libm that it runs on
    const State start = {height, height + 1, 0, 0};
    State s = start;
    for (int step = 0; step < STEPS; ++step) s = advanced(s);
    printf("angles %a %a\nspeeds %a %a\n", s.upper, s.lower, s.upper_speed, s.lower_speed);
    printf("energy %.4f, at first %.4f\n", energy(s), energy(start));
    return 0;
}
