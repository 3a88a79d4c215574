// The symbols that a compiler or an old header calls in a function's place. NAME_aliases goes with the export NAME.

//: $lgamma@_r_aliases
// Under -ffast-math, glibc's header before 2.31 called this.
$PUBLIC REAL __lgamma@_r_finite(REAL x, int *sign) { return lgamma@_r(x, sign); }

//: $tgamma@_aliases
// Under -ffast-math, glibc's header before 2.31 called this.
$PUBLIC REAL __gamma@_r_finite(REAL x, int *sign) { return *sign = 0, $tgamma@_scalar(x); }

//: $hypot@_aliases
#ifdef _WIN32  // whose <math.h> may call this
$PUBLIC REAL _hypot@(REAL x, REAL y) { return $hypot@_scalar(x, y); }
$IMPORTABLE(_hypot@)
#endif

//: $Pair@
// Apple's compilers and headers call __exp10, __sinpi and the like, of which some return a pair.
typedef struct { REAL sine, cosine; } $Pair@;

//: $exp10@_aliases
$PUBLIC REAL __exp10@(REAL x) { return $exp10@_scalar(x); }

//: $sincos@_aliases
$PUBLIC $Pair@ __sincos@_stret(REAL x) {
    $Pair@ pair;
    $sincos@_scalar(x, &pair.sine, &pair.cosine);
    return pair;
}

//: $sinpi@_aliases
$PUBLIC REAL __sinpi@(REAL x) { return $sinpi@_scalar(x); }
$PUBLIC $Pair@ __sincospi@_stret(REAL x) {
    const $Pair@ pair = {$sinpi@_scalar(x), $cospi@_scalar(x)};
    return pair;
}

//: $cospi@_aliases
$PUBLIC REAL __cospi@(REAL x) { return $cospi@_scalar(x); }

//: $tanpi@_aliases
$PUBLIC REAL __tanpi@(REAL x) { return $tanpi@_scalar(x); }
