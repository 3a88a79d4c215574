// Calls the entry points for half a NEON register and for SVE. It prints how many lanes differ, and errno.
#include <arm_neon.h>
#include <arm_sve.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>

float rsqrtf(float);
__attribute__((aarch64_vector_pcs)) float32x2_t _ZGVnN2v_logf(float32x2_t), _ZGVnN2v_nolibm_c23_rsqrtf(float32x2_t);
__attribute__((aarch64_vector_pcs)) float32x2_t _ZGVnN2vv_powf(float32x2_t, float32x2_t);
svfloat64_t _ZGVsMxv_log(svfloat64_t, svbool_t);
svfloat32_t _ZGVsMxvv_powf(svfloat32_t, svfloat32_t, svbool_t);

int main(void) {
    int wrong = 0;
    const float32x2_t pair = {0.3f, 7}, other = {1.5f, -2};
    double d[32], logs[32];
    float x[64], y[64], powers[64];
    errno = 0;
    for (int k = 0; k < 2; ++k) {
        wrong += _ZGVnN2v_logf(pair)[k] != logf(pair[k]) || _ZGVnN2v_nolibm_c23_rsqrtf(pair)[k] != rsqrtf(pair[k]);
        wrong += _ZGVnN2vv_powf(pair, other)[k] != powf(pair[k], other[k]);
    }
    const int doubles = (int)svcntd() - 1, floats = (int)svcntw() - 1;
    for (int k = 0; k < 32; ++k) d[k] = k < doubles ? k + 0.3 : -1;
    for (int k = 0; k < 64; ++k) x[k] = k < floats ? k + 0.3f : -1, y[k] = 0.7f - k / 8.0f;
    const svbool_t all = svptrue_b8();
    svst1(all, logs, _ZGVsMxv_log(svld1(all, d), svwhilelt_b64(0, doubles)));
    svst1(all, powers, _ZGVsMxvv_powf(svld1(all, x), svld1(all, y), svwhilelt_b32(0, floats)));
    for (int k = 0; k < doubles; ++k) wrong += logs[k] != log(d[k]);
    for (int k = 0; k < floats; ++k) wrong += powers[k] != powf(x[k], y[k]);
    printf("%d %d\n", wrong, errno);
}
