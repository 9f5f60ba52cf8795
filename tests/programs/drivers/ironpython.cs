// IronPython runs a script, which the dynamic language runtime turns into dynamic methods and call sites.
IronPython.Hosting.Python.CreateEngine().Execute("""
    class Tree:
        def __init__(self, depth):
            self.children = [Tree(depth - 1) for _ in range(2)] if depth else []
        def __iter__(self):
            yield self
            for child in self.children:
                yield from child

    def divide(a, b):
        try:
            return a // b
        except ZeroDivisionError:
            return -1

    print(sum(1 for _ in Tree(8)), sum(divide(3 ** 50, n % 97) for n in range(500)))
    print(sorted({word: len(word) for word in "one two three".split()}.items()), "%.3f" % 2 ** 0.5)
    """);
