// Entity Framework Core on SQLite in memory: compiled expression trees, generic value types and native calls.
using Microsoft.EntityFrameworkCore;

await using var shop = new Shop();
await shop.Database.OpenConnectionAsync();
await shop.Database.EnsureCreatedAsync();
for (int i = 0; i < 40; i++)
    shop.Customers.Add(new Customer {
        Name = $"customer {i}",
        Orders = Enumerable.Range(0, i % 5).Select(n => new Order { Price = n * 1.5 + i, Day = new(2020, 1, n + 1) }).ToList(),
    });
Console.WriteLine(await shop.SaveChangesAsync());
for (int least = 0; least < 40; least++)
    Console.WriteLine(shop.Customers.Include(c => c.Orders).Count(c => c.Orders.Any(o => o.Price > least)));
var days = shop.Set<Order>().GroupBy(o => o.Day).Select(g => new { g.Key, Sum = g.Sum(o => o.Price) }).OrderBy(g => g.Key);
await foreach (var day in days.AsAsyncEnumerable())
    Console.WriteLine(day);

class Shop : DbContext
{
    public DbSet<Customer> Customers => Set<Customer>();

    protected override void OnConfiguring(DbContextOptionsBuilder options) => options.UseSqlite("Data Source=:memory:");
}

class Customer
{
    public int Id { get; set; }
    public string Name { get; set; }
    public List<Order> Orders { get; set; }
}

class Order
{
    public int Id { get; set; }
    public double Price { get; set; }
    public DateOnly Day { get; set; }
}
