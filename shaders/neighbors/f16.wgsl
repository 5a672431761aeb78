// How f16 copies of the points still give a lower bound of each distance.
//
// Rounding moves two points by r and s, so their distance is at least d - r - s, where d is that of
// the rounded points. For any e, the square of that is at least (1 - e) d^2 - 2 (r^2 + s^2) / e.
// Each point's part of this goes into its norm. The r are measured, not assumed, so the bound also
// holds for values too small for f16.

const SLACK = 0.001;
// Takes the largest centred value, 2^51, to 2^15.
const HALF_SCALE = 0x1p-36f;
const PRODUCT_SCALE = (1.0 - SLACK) * 0x1p72f;
