// Jint interprets JavaScript: a parser, deep virtual calls, and hot methods with many types at one call.
var engine = new Jint.Engine().SetValue("print", new Action<object>(Console.WriteLine));
engine.Execute("""
    class Shape { constructor(n) { this.n = n; } get area() { return this.n ** 2 / 3; } }
    const fibonacci = n => n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    const shapes = Array.from({length: 3000}, (_, i) => new Shape(i * 7919 % 1000));
    print(fibonacci(22));
    print(shapes.sort((a, b) => a.area - b.area).reduce((sum, {area}) => sum + area, 0).toFixed(2));
    print(JSON.stringify([...new Map([[1, "a"], [2, {b: [null]}]])]).replace(/\d+/g, n => `<${n}>`));
    print(String(2n ** 200n) + new Date(0).toISOString() + new Float32Array([1.5, 2]).join());
    try { new Proxy({}, {get() { throw new RangeError("no"); }}).x; } catch (error) { print(error.message); }
    (async () => print(await Promise.all([1, Promise.resolve(2)]).then(String)))();
    """);
