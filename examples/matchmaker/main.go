// Matchmaker stands in for a game's log-in and matchmaking services. It checks
// accounts against a CSV file, gathers players into lobbies, and deals the
// lobbies to its servers in turn.
//
//	matchmaker -accounts accounts.csv 127.0.0.1:7001 127.0.0.1:7002
package main

import (
	"crypto/rand"
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"
)

const (
	lobbySize = 10
	// lobbyWait is how long a lobby waits to be full.
	lobbyWait = 2 * time.Second
)

type lobby struct {
	server  string
	opened  time.Time
	players int
}

func (l *lobby) ready() bool { return l.players == lobbySize || time.Since(l.opened) > lobbyWait }

type matchmaker struct {
	passwords map[string]string
	servers   []string

	mu sync.Mutex
	// sessions has each token's lobby, which is nil until it queues.
	sessions map[string]*lobby
	filling  *lobby
	lobbies  int
}

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "the `HOST:PORT` to listen on")
	accounts := flag.String("accounts", "accounts.csv", "a `FILE` of users and passwords")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("name the game's servers, each as HOST:PORT")
	}
	passwords, err := readAccounts(*accounts)
	if err != nil {
		log.Fatal(err)
	}
	m := &matchmaker{passwords: passwords, servers: flag.Args(), sessions: map[string]*lobby{}}
	http.HandleFunc("POST /login", m.login)
	http.HandleFunc("GET /match", m.match)
	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("listening on", listener.Addr())
	log.Fatal(http.Serve(listener, nil))
}

func readAccounts(path string) (map[string]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.FieldsPerRecord = 2
	rows, err := reader.ReadAll()
	passwords := map[string]string{}
	for _, row := range rows[min(1, len(rows)):] {
		passwords[row[0]] = row[1]
	}
	return passwords, err
}

func (m *matchmaker) login(w http.ResponseWriter, r *http.Request) {
	var account struct{ User, Password string }
	if json.NewDecoder(r.Body).Decode(&account) != nil || account.Password == "" || m.passwords[account.User] != account.Password {
		reply(w, http.StatusUnauthorized, `{"error": %q}`, "wrong user or password")
		return
	}
	token := rand.Text()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sessions[token] = nil
	reply(w, http.StatusOK, `{"session": {"token": %q}}`, token)
}

func (m *matchmaker) match(w http.ResponseWriter, r *http.Request) {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	m.mu.Lock()
	defer m.mu.Unlock()
	own, loggedIn := m.sessions[token]
	if !loggedIn {
		reply(w, http.StatusUnauthorized, `{"error": %q}`, "log in first")
		return
	}
	if own == nil {
		own = m.queue()
		m.sessions[token] = own
	}
	if !own.ready() {
		reply(w, http.StatusOK, `{"status": %q}`, "queued")
		return
	}
	delete(m.sessions, token)
	reply(w, http.StatusOK, `{"status": "matched", "server": {"address": %q}}`, own.server)
}

// queue seats one more player.
func (m *matchmaker) queue() *lobby {
	if m.filling == nil || m.filling.ready() {
		m.filling = &lobby{server: m.servers[m.lobbies%len(m.servers)], opened: time.Now()}
		m.lobbies++
	}
	m.filling.players++
	return m.filling
}

func reply(w http.ResponseWriter, status int, format, text string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, format, text)
}
