// Async methods that the runtime suspends and resumes itself, and the framework's own. Compiled for .NET 11.
using System;
using System.IO;
using System.IO.Compression;
using System.Linq;
using System.Threading.Channels;
using System.Threading.Tasks;

static class RuntimeAsync
{
    static async ValueTask<T> Later<T>(T value)
    {
        await Task.Yield();
        return value;
    }

    // The loop runs long enough for on-stack replacement, and suspends with references, doubles and a struct live.
    static async Task<double> Loop(string name, int count)
    {
        (double Sum, string Name) state = (0, name);
        for (int i = 0; i < count; i++)
            state.Sum += i % 5000 == 0 ? (await Later(state)).Name.Length : i * 0.5;
        return state.Sum;
    }

    static async Task<string> Throws(int depth)
    {
        try {
            return depth == 0 ? throw new IOException(await Later("thrown")) : await Throws(depth - 1);
        } catch (IOException error) when (depth == 3) {
            return await Later(error.Message);
        } finally {
            await Task.Delay(1).ConfigureAwait(false);
        }
    }

    static async Task<int> Files()
    {
        await using (var packed = new GZipStream(File.Create("numbers.gz"), CompressionLevel.Fastest))
            await packed.WriteAsync(new byte[100_000]);
        await File.WriteAllTextAsync("note.txt", "some text");
        using var reader = new StreamReader(new GZipStream(File.OpenRead("numbers.gz"), CompressionMode.Decompress));
        return (await reader.ReadToEndAsync()).Length + (await File.ReadAllTextAsync("note.txt")).Length;
    }

    static async Task<long> Pipeline()
    {
        var channel = Channel.CreateBounded<long>(2);
        var total = channel.Reader.ReadAllAsync().SumAsync();
        await Parallel.ForAsync(0, 2000, async (i, token) => await channel.Writer.WriteAsync(await Later(i), token));
        channel.Writer.Complete();
        return await total;
    }

    static async Task Main()
    {
        for (int round = 0; round < 3; round++) {
            Console.WriteLine($"{await Loop("loop", 100_000)} {await Throws(5)} {await Files()} {await Pipeline()}");
            await Task.Delay(200);
        }
    }
}
