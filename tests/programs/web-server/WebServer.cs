// An ASP.NET Core server that sends itself rounds of 480 requests on the loopback address, with pauses to tier up.
using System;
using System.Linq;
using System.Net.Http;
using System.Net.Http.Json;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Http;
using Microsoft.Extensions.Logging;

int rounds = args.Length > 0 ? int.Parse(args[0]) : 12;
var builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
builder.WebHost.UseUrls("http://127.0.0.1:0");
var app = builder.Build();
app.MapGet("/j/{id}", (int id) => new { id, msg = "Hello" });
app.MapPost("/e", (Item item) => Results.Ok(item));
await app.StartAsync();

var client = new HttpClient(new SocketsHttpHandler { UseProxy = false }) { BaseAddress = new Uri(app.Urls.First()) };
for (int round = 0; round < rounds; round++) {
    await Task.WhenAll(Enumerable.Range(0, 4).Select(async _ => {
        for (int i = 0; i < 60; i++) {
            await client.GetStringAsync("/j/" + i);
            (await client.PostAsJsonAsync("/e", new Item(i, "x"))).EnsureSuccessStatusCode();
        }
    }));
    await Task.Delay(400);
}
Console.WriteLine(await client.GetStringAsync("/j/7"));
await app.StopAsync();

record Item(int A, string B);
