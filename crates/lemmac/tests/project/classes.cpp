namespace zoo {
enum class Size { Small, Large };
struct Animal {
  virtual int legs() const = 0;
  Size size = Size::Large;
};
class Cat : public virtual Animal {
  long naps = 12;

public:
  static const int lives = 9;
  int legs() const override { return 4; }
};
}

template <typename Held, int Count> struct Box {
  Held held[Count];
};

static int count_legs(const zoo::Animal &animal) {
  Box<short, 2> box = {{3, -4}};
  return animal.legs() + box.held[0];
}

int main() { return count_legs(zoo::Cat()) != 7; }
