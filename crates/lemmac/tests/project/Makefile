CFLAGS = -O2 -MMD -MP
CXXFLAGS = $(CFLAGS)

all: count strict

count: main.o words.o
	$(CC) $^ -o $@

strict: strict.o words.o
	$(CXX) $^ -o $@

-include *.d
