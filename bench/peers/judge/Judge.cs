// Loads every type and compiles every method of the assemblies in a folder, on the .NET that runs
// this program, and prints a line for each:
//
//   FILE <tab> TOKEN <tab> ok | skipped | EXCEPTION <tab> MESSAGE
//
// No method is called, but compiling one can run a module initializer. The methods of a type that
// fails are not listed. Generic code is compiled for `object` or `int`, and is skipped if its
// constraints admit neither. Access is checked only when code runs, so this sees no such failure.
using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

/// Takes an assembly from the folder, unless the framework has it in the same version or a later one.
sealed class FolderContext(string folder) : AssemblyLoadContext
{
    protected override Assembly Load(AssemblyName name)
    {
        string own = Find(folder, name), shared = Find(RuntimeEnvironment.GetRuntimeDirectory(), name);
        if (own == null || shared != null && VersionOf(shared) >= VersionOf(own))
            return null;
        return name.Version > VersionOf(own) ? null : LoadForAnyProcessor(own);
    }

    /// Old programs often ask for a 32-bit process, which has nothing to do with how they link.
    Assembly LoadForAnyProcessor(string path)
    {
        byte[] bytes = File.ReadAllBytes(path);
        var headers = new PEHeaders(new MemoryStream(bytes));
        if (!headers.CorHeader.Flags.HasFlag(CorFlags.Requires32Bit))
            return LoadFromAssemblyPath(path);
        const int FlagsOffset = 16;
        CorFlags flags = headers.CorHeader.Flags & ~(CorFlags.Requires32Bit | CorFlags.Prefers32Bit);
        BitConverter.TryWriteBytes(bytes.AsSpan(headers.CorHeaderStartOffset + FlagsOffset), (int)flags);
        return LoadFromStream(new MemoryStream(bytes));
    }

    static string Find(string directory, AssemblyName name) =>
        new[] { ".dll", ".exe" }.Select(it => Path.Combine(directory, name.Name + it)).FirstOrDefault(File.Exists);

    static Version VersionOf(string path) => AssemblyName.GetAssemblyName(path).Version;
}

static class Judge
{
    static readonly StreamWriter Out = new(Console.OpenStandardOutput());

    /// Prints the outcome of an attempt, which returns whether it could be made.
    static bool Try(string file, int token, Func<bool> attempt)
    {
        try
        {
            Out.WriteLine($"{file}\t0x{token:x8}\t{(attempt() ? "ok" : "skipped")}\t");
            return true;
        }
        catch (Exception error)
        {
            Out.WriteLine($"{file}\t0x{token:x8}\t{error.GetType().Name}\t{error.Message.ReplaceLineEndings(" ")}");
            return false;
        }
    }

    static Type Argument(Type parameter) =>
        parameter.GenericParameterAttributes.HasFlag(GenericParameterAttributes.NotNullableValueTypeConstraint)
            ? typeof(int)
            : typeof(object);

    static bool Compile(Type type, int token)
    {
        RuntimeMethodHandle handle = type.Module.ModuleHandle.ResolveMethodHandle(token);
        MethodBase method = MethodBase.GetMethodFromHandle(handle, type.TypeHandle);
        Type[] ofType = type.GetGenericArguments().Select(Argument).ToArray();
        Type[] ofMethod = method.IsGenericMethod ? method.GetGenericArguments().Select(Argument).ToArray() : [];
        try
        {
            if (ofType.Length > 0)
                method = MethodBase.GetMethodFromHandle(handle, type.MakeGenericType(ofType).TypeHandle);
            if (ofMethod.Length > 0)
                method = ((MethodInfo)method).MakeGenericMethod(ofMethod);
        }
        catch (ArgumentException)
        {
            return false;
        }
        // Without this, a virtual method is silently left as it is.
        method.MethodHandle.GetFunctionPointer();
        RuntimeHelpers.PrepareMethod(method.MethodHandle, ofType.Concat(ofMethod).Select(it => it.TypeHandle).ToArray());
        return true;
    }

    static void JudgeFile(FolderContext context, string path)
    {
        using var image = new PEReader(File.OpenRead(path));
        if (!image.HasMetadata || !image.GetMetadataReader().IsAssembly)
            return;
        MetadataReader metadata = image.GetMetadataReader();
        string file = Path.GetFileName(path);
        Module module = null;
        if (!Try(file, 0, () => (module = context.LoadFromAssemblyName(AssemblyName.GetAssemblyName(path)).ManifestModule) != null))
            return;

        // The first row holds the global members, and is no type to reflection.
        foreach (TypeDefinitionHandle row in metadata.TypeDefinitions.Skip(1))
        {
            Type type = null;
            int token = MetadataTokens.GetToken(row);
            if (!Try(file, token, () => (type = module.ResolveType(token)) != null))
                continue;
            foreach (MethodDefinitionHandle method in metadata.GetTypeDefinition(row).GetMethods())
                if (metadata.GetMethodDefinition(method).RelativeVirtualAddress != 0)
                    Try(file, MetadataTokens.GetToken(method), () => Compile(type, MetadataTokens.GetToken(method)));
        }
    }

    static int Main(string[] arguments)
    {
        if (arguments.Length == 0)
        {
            Console.Error.WriteLine("usage: judge FOLDER [FILE...]");
            return 2;
        }
        string folder = Path.GetFullPath(arguments[0]);
        var context = new FolderContext(folder);
        var files = arguments.Length > 1
            ? arguments.Skip(1).Select(it => Path.Combine(folder, it))
            : Directory.GetFiles(folder).Where(it => Path.GetExtension(it) is ".dll" or ".exe");
        foreach (string path in files.Order(StringComparer.Ordinal))
            JudgeFile(context, path);
        Out.Flush();
        return 0;
    }
}
