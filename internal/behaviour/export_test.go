package behaviour

var DecodeMapping = decodeMapping
