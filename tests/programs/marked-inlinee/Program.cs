// Compiling Caller1 marks Big as a bad inlinee, and the other callers inherit the mark.
using System.Runtime.CompilerServices;
static class P {
    static int Big(int x, int k) {
        if (k == 0) return x;
        x = x * 301 ^ (x >> 1);
        x = x * 302 ^ (x >> 2);
        x = x * 303 ^ (x >> 3);
        x = x * 304 ^ (x >> 4);
        x = x * 305 ^ (x >> 5);
        x = x * 306 ^ (x >> 6);
        x = x * 307 ^ (x >> 7);
        x = x * 308 ^ (x >> 8);
        x = x * 309 ^ (x >> 9);
        x = x * 310 ^ (x >> 10);
        x = x * 311 ^ (x >> 11);
        x = x * 312 ^ (x >> 12);
        x = x * 313 ^ (x >> 13);
        x = x * 314 ^ (x >> 14);
        return x;
    }
    [MethodImpl(MethodImplOptions.NoInlining)] static int Caller1(int x) => Big(x, 0) + 1;
    [MethodImpl(MethodImplOptions.NoInlining)] static int Caller2(int x) => Big(x, 0) + 2;
    [MethodImpl(MethodImplOptions.NoInlining)] static int Caller3(int x) => Big(x, 0) + 3;
    [MethodImpl(MethodImplOptions.NoInlining)] static int Caller4(int x) => Big(x, 0) + 4;
    static void Main(string[] a) => System.Console.WriteLine(Caller1(a.Length) + Caller2(1) + Caller3(2) + Caller4(3));
}
