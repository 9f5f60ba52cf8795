// Tests for `dotnet test` to find and run with xUnit.
using Xunit;

public class Tests
{
    [Theory]
    [InlineData(1, "1")]
    [InlineData(2.5, "2.5")]
    [InlineData(DayOfWeek.Friday, "Friday")]
    public void Formats(object value, string text) => Assert.Equal(text, value.ToString());

    [Fact]
    public void Compares() => Assert.Equivalent(new { Items = new[] { 1, 2 } }, new { Items = new List<int> { 2, 1 } });

    [Fact]
    public Task Throws() => Assert.ThrowsAsync<TimeoutException>(() => Task.Delay(-1).WaitAsync(TimeSpan.FromMilliseconds(5)));
}
