// Nested handlers, filters and finally blocks, a hardware exception, and a compile that the runtime aborts.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Exceptions
{
    // A reference may not overlap a number, so this type fails to load when the JIT asks about it.
    [StructLayout(LayoutKind.Explicit)]
    class Unloadable
    {
        [FieldOffset(0)] public object Reference = "";
        [FieldOffset(0)] public long Number = 1;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long UsesUnloadableType() => new Unloadable().Number;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Nested(int divisor, string text)
    {
        string trail = "";
        try {
            try {
                trail += 12 / divisor + text.Length;
            } catch (DivideByZeroException) when (text == null) {
                trail += "filtered";
                throw;
            } finally {
                trail += "+finally";
            }
        } catch (Exception exception) {
            trail += "+" + exception.GetType().Name;
        }
        return trail;
    }

    public static string Thrown(Func<object> action)
    {
        try {
            return "returned " + action();
        } catch (Exception exception) {
            return exception.GetType().Name;
        }
    }

    public static string Run() =>
        $"{Nested(3, "ab")} {Nested(0, null)} {Nested(1, null)} {Thrown(() => UsesUnloadableType())}";
}
