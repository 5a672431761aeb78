// The constants with which f16 copies of the points still give a lower bound of each distance.
//
// Rounding moves two points by r and s, so their distance is at least d - r - s, where d is the distance
// between the rounded points. For any e > 0, the square of that is at least
// (1 - e) d^2 - 2 (r^2 + s^2) / e. pack_f16.wgsl folds each point's part of this into its norm. It
// measures each r rather than assuming it, so the bound also holds for values too small for f16.

// The e of the bound.
const SLACK = 0.001;
// Takes the largest centred value, 2^51, to 2^15, which fits f16.
const F16_SCALE = 0x1p-36f;
// Undoes F16_SCALE in a product of two values, and applies the factor 1 - e.
const PRODUCT_SCALE = (1.0 - SLACK) * 0x1p72f;
