#if defined($VECTORS) && !defined($X86)
#define $NEON(Real, Mask, Native, type) \
    $INLINE $##Real $fma_##Real($##Real a, $##Real b, $##Real c) { \
        return ($##Real)vfmaq_##type((Native)c, (Native)a, (Native)b); \
    } \
    $INLINE $##Real $fms_##Real($##Real a, $##Real b, $##Real c) { return $fma_##Real(a, b, -c); } \
    $INLINE $##Real $fnma_##Real($##Real a, $##Real b, $##Real c) { return $fma_##Real(-a, b, c); } \
    $INLINE $##Real $fnms_##Real($##Real a, $##Real b, $##Real c) { return $fma_##Real(-a, b, -c); } \
    $INLINE $##Real $sqrt_##Real($##Real a) { return ($##Real)vsqrtq_##type((Native)a); } \
    $INLINE $##Real $rint_##Real($##Real a) { return ($##Real)vrndnq_##type((Native)a); } \
    $INLINE $##Real $select_##Real($##Mask mask, $##Real a, $##Real b) { return $BLEND($##Real, $##Mask, mask, a, b); } \
    $INLINE $##Real $min_##Real($##Real a, $##Real b) { return $select_##Real(($##Mask)(a < b), a, b); } \
    $INLINE $##Real $max_##Real($##Real a, $##Real b) { return $select_##Real(($##Mask)(b < a), a, b); }
$NEON(f32x4, u32x4, float32x4_t, f32)
$NEON(f64x2, u64x2, float64x2_t, f64)
#define $any_f32x4(mask) ((($u64x2)vpmaxq_u32((uint32x4_t)(mask), (uint32x4_t)(mask)))[0] != 0)
#define $any_f64x2 $any_f32x4
#define $low_float_f32x4(a) ($f64x2)vcvt_f64_f32(vget_low_f32((float32x4_t)(a)))
#define $high_float_f32x4(a) ($f64x2)vcvt_high_f64_f32((float32x4_t)(a))
#define $low_mask_f32x4(a) ($u64x2)vzip1q_u32((uint32x4_t)(a), (uint32x4_t)(a))
#define $high_mask_f32x4(a) ($u64x2)vzip2q_u32((uint32x4_t)(a), (uint32x4_t)(a))
#define $narrow_float_f32x4(a, b) ($f32x4)vcvt_high_f32_f64(vcvt_f32_f64((float64x2_t)(a)), (float64x2_t)(b))
#define $narrow_uint_f32x4(a, b) ($u32x4)vuzp1q_u32((uint32x4_t)(a), (uint32x4_t)(b))
#define $narrow_mask_f32x4 $narrow_uint_f32x4
$INLINE $u32x4 $permute_f32x4(const uint32_t *column, int length, $u32x4 index) {
    const uint8x16x2_t table = {{vld1q_u8((const uint8_t *)column), vld1q_u8((const uint8_t *)(column + 4))}};
    (void)length;
    return ($u32x4)vqtbl2q_u8(table, (uint8x16_t)((index & 7) * 0x04040404 + 0x03020100));
}
#define $permute_f64x2(column, length, index) \
    $BLEND($u64x2, $u64x2, ($u64x2)(((index) & 1) != 0), vdupq_n_u64(column[1]), vdupq_n_u64(column[0]))
#endif
