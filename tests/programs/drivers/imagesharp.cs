// ImageSharp filters a picture and takes it through four formats: hardware intrinsics, and generics over structs.
using System.Security.Cryptography;
using SixLabors.ImageSharp;
using SixLabors.ImageSharp.PixelFormats;
using SixLabors.ImageSharp.Processing;

using var picture = new Image<Rgba32>(200, 150);
for (int y = 0; y < picture.Height; y++)
    for (int x = 0; x < picture.Width; x++)
        picture[x, y] = new Rgba32((byte)(x * y), (byte)(x ^ y), (byte)(x + y));
picture.Mutate(p => p.GaussianBlur(1.5f).Rotate(17).Resize(128, 96, KnownResamplers.Lanczos3).Hue(40));
foreach (string format in new[] { "png", "jpg", "gif", "webp" }) {
    picture.Save($"picture.{format}");
    using var loaded = Image.Load<Rgb24>($"picture.{format}");
    var pixels = new byte[loaded.Width * loaded.Height * 3];
    loaded.CopyPixelDataTo(pixels);
    Console.WriteLine($"{format} {Convert.ToHexString(SHA256.HashData(pixels))}");
}
