# What the client and the server share: players walk on a plane, one input a tick.
#
# A client sends [newest sequence, the inputs up to it that the server has not run].
# The server sends [the sequence that it ran last, the position after it, how many
# inputs it holds beyond that, how many ticks have lacked an input so far].

const TICK_USEC := 16667
const SNAPSHOT_EVERY := 3
const STRIDE_METRES := 0.125
# An input is a number from 0 to 8: one of three ways along each axis.
const INPUTS := 9
const STAND := 4


static func walk(from: Vector2, input: int) -> Vector2:
	return from + STRIDE_METRES * Vector2(input % 3 - 1, floor(input / 3.0) - 1)
