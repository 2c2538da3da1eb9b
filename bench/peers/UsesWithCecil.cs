// What `cilplan uses` lists, by Mono.Cecil: the path, method token and offset of each instruction
// or handler below a directory whose target, or the target's type, matches a regular expression.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;
using Mono.Cecil;

static class UsesWithCecil
{
    static bool Matches(Regex pattern, object operand) => operand switch
    {
        TypeReference type => type.GetElementType() is { IsGenericParameter: false } definition
            && pattern.IsMatch(definition.FullName),
        MemberReference { DeclaringType: { IsArray: false } owner } member => Matches(pattern, owner)
            || pattern.IsMatch($"{owner.GetElementType().FullName}::{member.Name}"),
        _ => false,
    };

    static List<string> Uses(string path, Regex[] patterns)
    {
        try
        {
            using var module = ModuleDefinition.ReadModule(path);
            var uses =
                from method in module.GetTypes().SelectMany(type => type.Methods)
                where method.HasBody
                from place in method.Body.Instructions.Select(it => (it.Offset, it.Operand)).Concat(
                    method.Body.ExceptionHandlers.Select(it => (it.HandlerStart.Offset, (object)it.CatchType)))
                from query in Enumerable.Range(0, patterns.Length)
                where Matches(patterns[query], place.Item2)
                select $"{query}\t{path}\t0x{method.MetadataToken.ToUInt32():x8}\t{place.Offset}";
            return uses.ToList();
        }
        catch (BadImageFormatException)
        {
            return [];
        }
    }

    static void Main(string[] arguments)
    {
        var search = new EnumerationOptions
        {
            RecurseSubdirectories = true,
            AttributesToSkip = FileAttributes.ReparsePoint,
        };
        var patterns = arguments[1..].Select(it => new Regex($"^{it}$", RegexOptions.Compiled)).ToArray();
        var files = Directory.GetFiles(arguments[0], "*", search)
            .Where(path => Path.GetExtension(path).ToLowerInvariant() is ".dll" or ".exe");
        foreach (var line in files.AsParallel().SelectMany(path => Uses(path, patterns)))
            Console.WriteLine(line);
    }
}
