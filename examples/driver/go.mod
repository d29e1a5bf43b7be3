module example.com/stroll

go 1.26.0
