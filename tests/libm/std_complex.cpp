// Prints a hash of what std::complex gives on a grid.
#include <complex>
#include <cstdio>
#include <cstring>

static unsigned long long hash;

template <class Real> static void mix(std::complex<Real> z) {
    unsigned char bytes[sizeof z];
    std::memcpy(bytes, &z, sizeof z);
    for (unsigned char byte : bytes) hash = (hash ^ byte) * 1099511628211u;
}

template <class Real> static void scan() {
    for (int i = 0; i < 40000; ++i) {
        const std::complex<Real> z(Real(i % 200 - 99.5) / 17, Real(i / 200 - 99.5) / 13);
        for (auto w : {exp(z), log(z), std::complex<Real>(abs(z), arg(z))}) mix(w);
#ifdef EVERYTHING
        for (auto w : {sqrt(z), pow(z, z), pow(z, Real(0.3)), std::polar(abs(z), z.imag()), log10(z)}) mix(w);
        for (auto w : {sin(z), cos(z), tan(z), sinh(z), cosh(z), tanh(z)}) mix(w);
        for (auto w : {asin(z), acos(z), atan(z), asinh(z), acosh(z), atanh(z)}) mix(w);
#endif
    }
}

int main() {
    scan<double>();
#ifdef EVERYTHING
    scan<float>();
#endif
    std::printf("%016llx\n", hash);
}
