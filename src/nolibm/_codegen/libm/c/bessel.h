// POSIX's Bessel functions. They have no directed graph, and so round to nearest in every mode.

//: j0@
$PUBLIC REAL j0@(REAL x) { return $carefully@($j0@_general, NULL, x, x, 0); }

//: j1@
$PUBLIC REAL j1@(REAL x) { return $carefully@($j1@_general, NULL, x, x, 0); }

//: y0@
$PUBLIC REAL y0@(REAL x) { return $carefully@($y0@_general, NULL, x, x, $POLE_AT_ZERO); }

//: y1@
$PUBLIC REAL y1@(REAL x) { return $carefully@($y1@_general, NULL, x, x, $POLE_AT_ZERO); }
