package config

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"path"
	"regexp"
	"slices"
	"strings"
)

func (v *variables) gitHub() GitHub {
	const public = "https://github.com"
	web := v.url("GITHUB_WEB_URL")
	api := v.url("GITHUB_V3_API_URL")
	if web == "" {
		// Without this, an Enterprise Server's token would be offered to github.com.
		server, enterprise := strings.CutSuffix(api, "/api/v3")
		switch {
		case enterprise:
			web = server
		case api == "" || api == apiOf(public):
			web = public
		default:
			v.reject("GITHUB_WEB_URL", "must be set beside GITHUB_V3_API_URL: git is fetched from it")
		}
	}
	if api == "" {
		api = apiOf(web)
	}
	return GitHub{
		WebURL: web, APIURL: api,
		AppID:         v.count("GITHUB_APP_INTEGRATION_ID", 0),
		PrivateKey:    v.privateKey(),
		WebhookSecret: v.secret("GITHUB_APP_WEBHOOK_SECRET"),
		ClientID:      v.get("GITHUB_OAUTH_CLIENT_ID"),
		ClientSecret:  v.secret("GITHUB_OAUTH_CLIENT_SECRET"),
	}
}

func apiOf(web string) string {
	if web == "https://github.com" || strings.HasSuffix(web, ".ghe.com") {
		return strings.Replace(web, "://", "://api.", 1)
	}
	return web + "/api/v3"
}

var pemParts = regexp.MustCompile(`(-----BEGIN [A-Z ]+-----)([^-]+)(-----END [A-Z ]+-----)`)

// privateKey takes PEM in the forms that survive a one-line field: with \n
// spelled out, with spaces for line ends, or in base64.
func (v *variables) privateKey() string {
	const name = "GITHUB_APP_PRIVATE_KEY"
	key := v.secret(name)
	if key == "" {
		return ""
	}
	if decoded, err := base64.StdEncoding.DecodeString(key); err == nil {
		key = string(decoded)
	}
	if parts := pemParts.FindStringSubmatch(strings.NewReplacer(`\n`, "\n", `\r`, "").Replace(key)); parts != nil {
		block, _ := pem.Decode([]byte(parts[1] + "\n" + strings.Join(strings.Fields(parts[2]), "") + "\n" + parts[3] + "\n"))
		if block != nil && isPrivateKey(block.Bytes) {
			return string(pem.EncodeToMemory(block))
		}
	}
	v.reject(name, "must be the whole text of the App's .pem file; to give its path, use %s_FILE", name)
	return ""
}

func isPrivateKey(der []byte) bool {
	if _, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return true
	}
	_, err := x509.ParsePKCS8PrivateKey(der)
	return err == nil
}

// grant gives one variable to the repositories that match a pattern.
type grant struct {
	repositories string
	variable     string // NAME=value
}

// Grants returns the registry credentials, as NAME=value, that oracle.setup
// gets in the repository "owner/name".
func (s Settings) Grants(repository string) []string {
	var granted []string
	for _, g := range s.grants {
		matches, _ := path.Match(g.repositories, strings.ToLower(repository)) // the pattern was checked
		if (matches || g.repositories == "*") && !slices.Contains(granted, g.variable) {
			granted = append(granted, g.variable)
		}
	}
	return granted
}

var grantSyntax = regexp.MustCompile(`^(\*|[\w-]+/[\w.*-]+):([A-Za-z_]\w*)$`)

func (v *variables) grants() []grant {
	const name = "DOUBT_GRANTS"
	var grants []grant
	for i, entry := range v.list(name) {
		parts := grantSyntax.FindStringSubmatch(entry)
		switch {
		case parts == nil:
			v.reject(name, "entry %d must be owner/name:VARIABLE, owner/*:VARIABLE or *:VARIABLE", i+1)
		case slices.Contains(settingNames(), parts[2]):
			v.reject(name, "cannot grant %s, which is one of Doubt's own settings", parts[2])
		case v.get(parts[2]) == "":
			v.reject(name, "entry %d names a variable that is not set", i+1)
		default:
			grants = append(grants, grant{strings.ToLower(parts[1]), parts[2] + "=" + v.get(parts[2])})
		}
	}
	return grants
}
