// The functions of <complex.h>.

//: $Complex@ $complex@
__extension__ typedef REAL _Complex $Complex@;
$INLINE $Complex@ $complex@(REAL x, REAL y) {
    $Complex@ z;
    __real__ z = x, __imag__ z = y;
    return z;
}

//: $in_parts@
// Runs a graph on x + iy and u + iv in the default mode, and reports what its result shows to have happened.
$APART $Complex@ $in_parts@(
    void (*general)(REAL, REAL, REAL, REAL, REAL *, REAL *), REAL x, REAL y, REAL u, REAL v, bool is_pole) {
    volatile REAL given[4] = {x, y, u, v};  // which keeps the arithmetic between the two changes of mode
    REAL parts[2];
    const $Environment saved = $enter();
    general(given[0], given[1], given[2], given[3], parts, parts + 1);
    $leave(saved);
    BITS largest = 0;
    for (int k = 0; k < 4; ++k) {
        if ($signals@(given[k])) $report($SIGNALLING);
        largest = $size@(given[k]) > largest ? $size@(given[k]) : largest;
    }
    for (int k = 0; k < 2; ++k) {
        const BITS size = $size@(parts[k]);
        if (size > $INFINITY@) parts[k] = largest > $INFINITY@ ? $real@($INFINITY@ | $QUIET@) : $domain_error@();
        else if (size == $INFINITY@ && largest < $INFINITY@) $report(is_pole ? $POLE : $OVERFLOW);
        else if (size && size < $LEAST_NORMAL@) $report($TINY);
    }
    return $complex@(parts[0], parts[1]);
}

//: $mirrored@
// -i f(iz) for an odd f, which is f with the parts of its argument and of its result exchanged.
$INLINE $Complex@ $mirrored@(void (*general)(REAL, REAL, REAL, REAL, REAL *, REAL *), $Complex@ z, bool is_pole) {
    const $Complex@ w = $in_parts@(general, __imag__ z, __real__ z, 0, 0, is_pole);
    return $complex@(__imag__ w, __real__ w);
}

//: creal@
$PUBLIC REAL creal@($Complex@ z) { return __real__ z; }

//: cimag@
$PUBLIC REAL cimag@($Complex@ z) { return __imag__ z; }

//: conj@
$PUBLIC $Complex@ conj@($Complex@ z) { return $complex@(__real__ z, -__imag__ z); }

//: cproj@
$PUBLIC $Complex@ cproj@($Complex@ z) {
    if ($size@(__real__ z) != $INFINITY@ && $size@(__imag__ z) != $INFINITY@) return z;
    return $complex@($real@($INFINITY@), $real@($bits@(__imag__ z) & $SIGN@));
}

//: cabs@
$PUBLIC REAL cabs@($Complex@ z) { return $hypot@_scalar(__real__ z, __imag__ z); }

//: carg@
$PUBLIC REAL carg@($Complex@ z) { return $atan2@_scalar(__imag__ z, __real__ z); }

//: cpow@
$PUBLIC $Complex@ cpow@($Complex@ z, $Complex@ w) {
    const bool is_pole = !($size@(__real__ z) | $size@(__imag__ z));
    return $in_parts@($cpow@_general, __real__ z, __imag__ z, __real__ w, __imag__ w, is_pole);
}

//: ccos@
$PUBLIC $Complex@ ccos@($Complex@ z) { return $in_parts@($ccosh@_general, -__imag__ z, __real__ z, 0, 0, false); }

//: cexp@
$PUBLIC $Complex@ cexp@($Complex@ z) { return $in_parts@($cexp@_general, __real__ z, __imag__ z, 0, 0, false); }

//: clog@
$PUBLIC $Complex@ clog@($Complex@ z) { return $in_parts@($clog@_general, __real__ z, __imag__ z, 0, 0, true); }

//: csqrt@
$PUBLIC $Complex@ csqrt@($Complex@ z) { return $in_parts@($csqrt@_general, __real__ z, __imag__ z, 0, 0, false); }

//: csinh@
$PUBLIC $Complex@ csinh@($Complex@ z) { return $in_parts@($csinh@_general, __real__ z, __imag__ z, 0, 0, false); }

//: ccosh@
$PUBLIC $Complex@ ccosh@($Complex@ z) { return $in_parts@($ccosh@_general, __real__ z, __imag__ z, 0, 0, false); }

//: ctanh@
$PUBLIC $Complex@ ctanh@($Complex@ z) { return $in_parts@($ctanh@_general, __real__ z, __imag__ z, 0, 0, false); }

//: casin@
$PUBLIC $Complex@ casin@($Complex@ z) { return $in_parts@($casin@_general, __real__ z, __imag__ z, 0, 0, false); }

//: cacos@
$PUBLIC $Complex@ cacos@($Complex@ z) { return $in_parts@($cacos@_general, __real__ z, __imag__ z, 0, 0, false); }

//: cacosh@
$PUBLIC $Complex@ cacosh@($Complex@ z) { return $in_parts@($cacosh@_general, __real__ z, __imag__ z, 0, 0, false); }

//: catanh@
$PUBLIC $Complex@ catanh@($Complex@ z) { return $in_parts@($catanh@_general, __real__ z, __imag__ z, 0, 0, true); }

//: csin@
$PUBLIC $Complex@ csin@($Complex@ z) { return $mirrored@($csinh@_general, z, false); }

//: ctan@
$PUBLIC $Complex@ ctan@($Complex@ z) { return $mirrored@($ctanh@_general, z, false); }

//: casinh@
$PUBLIC $Complex@ casinh@($Complex@ z) { return $mirrored@($casin@_general, z, false); }

//: catan@
$PUBLIC $Complex@ catan@($Complex@ z) { return $mirrored@($catanh@_general, z, true); }
