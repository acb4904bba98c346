// Exceptions, virtual tables, templates and namespaces, for their instructions and their debug information.
namespace shapes {
enum class Size : unsigned long { Small = 1, Huge = ~0ul };

struct Shape {
    virtual ~Shape();
    virtual int area() const = 0;
    static int count;
};

struct Named {
    virtual const char *name() & { return "shape"; }
};

template <class Side = int, int Scale = 3, class... Rest> class Square : public Shape, protected virtual Named {
    Side side : 12;

  public:
    explicit Square(Side side) : side(side) {}
    Square(const Square &) = delete;
    int area() const override { return side * side * Scale; }
};
} // namespace shapes

using namespace shapes;
using shapes::Square;

int (Shape::*measure)() const = &Shape::area;
Square<> unit(1);
Size size = Size::Huge;

[[noreturn]] void fail(int &&code) { throw code; }

int guarded(int side) try {
    Square<long, 2, char> square(side);
    auto twice = [&] { return 2 * (square.*measure)(); };
    return twice();
} catch (int code) {
    return code;
} catch (...) {
    throw;
}
