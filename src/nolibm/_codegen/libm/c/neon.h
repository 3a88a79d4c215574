#if defined($VECTORS) && !defined($X86)
#define $NEON(bits, lanes) \
    $INLINE $f##bits##x##lanes $fma_f##bits##x##lanes($f##bits##x##lanes a, $f##bits##x##lanes b, $f##bits##x##lanes c) { \
        return ($f##bits##x##lanes)vfmaq_f##bits((float##bits##x##lanes##_t)c, (float##bits##x##lanes##_t)a, (float##bits##x##lanes##_t)b); \
    }
$NEON(32, 4)
$NEON(64, 2)
#define $fms_f32x4(a, b, c) $fma_f32x4(a, b, -(c))
#define $fms_f64x2(a, b, c) $fma_f64x2(a, b, -(c))
#define $fnma_f32x4(a, b, c) $fma_f32x4(-(a), b, c)
#define $fnma_f64x2(a, b, c) $fma_f64x2(-(a), b, c)
#define $fnms_f32x4(a, b, c) $fma_f32x4(-(a), b, -(c))
#define $fnms_f64x2(a, b, c) $fma_f64x2(-(a), b, -(c))
#define $sqrt_f32x4(a) ($f32x4)vsqrtq_f32((float32x4_t)(a))
#define $sqrt_f64x2(a) ($f64x2)vsqrtq_f64((float64x2_t)(a))
#define $rint_f32x4(a) ($f32x4)vrndnq_f32((float32x4_t)(a))
#define $rint_f64x2(a) ($f64x2)vrndnq_f64((float64x2_t)(a))
#define $select_f32x4(mask, a, b) $BLEND($f32x4, $u32x4, mask, a, b)
#define $select_f64x2(mask, a, b) $BLEND($f64x2, $u64x2, mask, a, b)
#define $min_f32x4(a, b) $select_f32x4(($u32x4)((a) < (b)), a, b)
#define $min_f64x2(a, b) $select_f64x2(($u64x2)((a) < (b)), a, b)
#define $max_f32x4(a, b) $select_f32x4(($u32x4)((b) < (a)), a, b)
#define $max_f64x2(a, b) $select_f64x2(($u64x2)((b) < (a)), a, b)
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
