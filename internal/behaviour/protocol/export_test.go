package protocol

var DecodeMapping = decodeMapping
