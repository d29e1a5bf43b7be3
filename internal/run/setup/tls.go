package setup

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"

	"github.com/loadbot-project/loadbot/internal/base/textfile"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/profiles"
)

const maxPEMBytes = 1 << 20

// readTLS gives nil for a step that says nothing of it.
func readTLS(files profiles.TLS) (*tls.Config, error) {
	if files == (profiles.TLS{}) {
		return nil, nil
	}
	config := new(tls.Config)
	if files.CA != "" {
		authorities, err := textfile.Read(files.CA, maxPEMBytes)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s holds no certificate: it must have a line -----BEGIN CERTIFICATE-----", units.Printable(files.CA))
		}
	}
	if files.Cert == "" {
		return config, nil
	}
	cert, certErr := textfile.Read(files.Cert, maxPEMBytes)
	key, keyErr := textfile.Read(cmp.Or(files.Key, files.Cert), maxPEMBytes)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("cert and key must be a certificate and its own key, in PEM and with no passphrase (%w)", err)
	}
	// Left to choose, crypto/tls sends none unless the server names its issuer, which a self-signed one may not have.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	return config, nil
}
