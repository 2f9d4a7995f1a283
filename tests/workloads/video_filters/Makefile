CFLAGS ?= -O2

app: main.c
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ main.c -lm
