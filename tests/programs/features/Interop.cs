// Calls into the C library and back: with and without marshalling stubs, and through function pointers.
using System;
using System.Runtime.InteropServices;

static unsafe class Interop
{
    delegate int Comparer(int* left, int* right);

    record struct Division(int Quotient, int Remainder);

    [DllImport("libc.so.6")]
    static extern nint strlen([MarshalAs(UnmanagedType.LPUTF8Str)] string text);

    [DllImport("libc.so.6")]
    static extern Division div(int dividend, int divisor);

    [DllImport("libc.so.6")]
    [SuppressGCTransition]
    static extern int toupper(int letter);

    [DllImport("libc.so.6")]
    static extern void qsort(int* values, nint count, nint size, void* compare);

    [UnmanagedCallersOnly]
    static int Ascending(int* left, int* right) => *left - *right;

    public static string Run()
    {
        int* values = stackalloc int[] { 3, 9, 1, 4 };
        qsort(values, 4, sizeof(int), (delegate* unmanaged<int*, int*, int>)&Ascending);
        int least = values[0];
        Comparer descending = (left, right) => *right - *left;
        qsort(values, 4, sizeof(int), (void*)Marshal.GetFunctionPointerForDelegate(descending));
        GC.KeepAlive(descending);
        var abs = (delegate* unmanaged<int, int>)NativeLibrary.GetExport(NativeLibrary.Load("libc.so.6"), "abs");
        delegate*<int, int, int> max = &Math.Max;
        return $"{strlen("four")} {div(17, 5).Remainder} {(char)toupper('q')} {least} {values[0]} {abs(-6)} " +
               $"{max(1, 2)}";
    }
}
