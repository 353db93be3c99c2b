"""Running several parameter sets in each vector instruction.

A `Lanes` is one number for each of `WIDTH` sets. Inside a kernel it is used like a float, so the
kernel reads as if it ran a single set. No lane reads another, and all take the same operations in
the same order. A set's result therefore depends neither on its lane nor on its neighbours, as long
as a branch on `any_lane` or `all_lanes` only skips work that would change nothing.

`vectors` has the type and its operations, `functions` has exp, log and power, and `layout` has the
arrays that Python hands to a kernel. `rows` lends the same exp to NumPy code.
"""
