package signin

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"time"
)

const (
	attemptCookie = "doubt-sign-in"
	sessionCookie = "doubt-session"
)

// jar makes cookies that a browser can neither read nor alter.
type jar struct {
	seal   cipher.AEAD
	path   string
	secure bool
}

func newJar(secret string, public *url.URL) (jar, error) {
	j := jar{path: cmp.Or(public.EscapedPath(), "/"), secure: public.Scheme == "https"}
	key, err := hkdf.Key(sha256.New, []byte(secret), nil, "doubt cookies", 32)
	if err != nil {
		return j, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return j, err
	}
	j.seal, err = cipher.NewGCMWithRandomNonce(block)
	return j, err
}

// sealed carries its own end, since a browser need not honour a cookie's.
type sealed[T attempt | session] struct {
	Value   T
	Expires time.Time
}

func put[T attempt | session](j jar, w http.ResponseWriter, name string, value T, life time.Duration) {
	plain, _ := json.Marshal(sealed[T]{value, time.Now().Add(life)}) // strings and a time always encode
	j.set(w, name, base64.RawURLEncoding.EncodeToString(j.seal.Seal(nil, nil, plain, []byte(name))), int(life.Seconds()))
}

// take reports false for a cookie that is absent, altered, expired or made for another name.
func take[T attempt | session](j jar, r *http.Request, name string) (value T, found bool) {
	for _, cookie := range r.CookiesNamed(name) {
		var content sealed[T]
		raw, err := base64.RawURLEncoding.DecodeString(cookie.Value)
		if err == nil {
			raw, err = j.seal.Open(nil, nil, raw, []byte(name))
		}
		if err == nil && json.Unmarshal(raw, &content) == nil && time.Now().Before(content.Expires) {
			return content.Value, true
		}
	}
	return value, false
}

func (j jar) drop(w http.ResponseWriter, name string) { j.set(w, name, "", -1) }

func (j jar) set(w http.ResponseWriter, name, value string, maxAge int) {
	w.Header().Set("Cache-Control", "no-store")
	http.SetCookie(w, &http.Cookie{Name: name, Value: value, Path: j.path, MaxAge: maxAge, HttpOnly: true, Secure: j.secure, SameSite: http.SameSiteLaxMode})
}
