// Package install tests loadbot as it is shipped: from an archive, by
// "go install", in an image and on Kubernetes. Its tests have the tag long.
// They need Linux and root, since each runs in a network namespace that has
// nothing but loopback.
package install
