// BenchmarkDotNet measures two methods inside this process, through the code that it emits. Times are not printed.
using BenchmarkDotNet.Attributes;
using BenchmarkDotNet.Configs;
using BenchmarkDotNet.Diagnosers;
using BenchmarkDotNet.Exporters;
using BenchmarkDotNet.Jobs;
using BenchmarkDotNet.Loggers;
using BenchmarkDotNet.Running;
using BenchmarkDotNet.Toolchains.InProcess.Emit;

var job = Job.Default.WithToolchain(InProcessEmitToolchain.Instance).WithWarmupCount(1).WithIterationCount(3)
    .WithInvocationCount(1024);
var config = ManualConfig.CreateMinimumViable().AddJob(job).AddDiagnoser(MemoryDiagnoser.Default)
    .AddExporter(MarkdownExporter.GitHub, HtmlExporter.Default).WithArtifactsPath("artifacts");
((List<ILogger>)config.GetLoggers()).Clear();
var summary = BenchmarkRunner.Run<Sums>(config.AddLogger(new AccumulationLogger()));
foreach (var report in summary.Reports)
    Console.WriteLine($"{report.BenchmarkCase.Descriptor.WorkloadMethod.Name} {report.ResultStatistics.N > 0}");
return summary.Reports.Count(report => report.Success) == 4 ? 0 : 1;

public class Sums
{
    [Params(10, 100)]
    public int Count;

    [Benchmark(Baseline = true)]
    public int Linq() => Enumerable.Range(0, Count).Where(n => n % 3 == 0).Sum();

    [Benchmark]
    public async ValueTask<int> Awaited() => await Task.FromResult(Linq());
}
