module example.com/goserver

go 1.26.0
