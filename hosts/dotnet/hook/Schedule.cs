using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Runtime.Loader;

namespace Cilplan;

/// <summary>What a plan holds for the running program, and which of its modules are loaded.</summary>
internal sealed class Schedule
{
    private const uint ManifestKind = 2;
    private const uint ProgramKind = 64;
    private const uint PreloadKind = 66;
    private const uint LoadEarlyKind = 68;

    private readonly PlanFile plan;
    private readonly List<Section> preloads;
    private readonly List<Assembly> seen = [];

    /// <summary>The loaded module for each of the plan's, or null.</summary>
    private readonly Module?[] loaded;

    /// <summary>The modules that were considered for loading early, or null if the plan does not ask for that.</summary>
    private readonly bool[]? considered;

    public Schedule(PlanFile plan)
    {
        this.plan = plan;
        loaded = new Module?[plan.ModuleCount];
        Assembly program = Assembly.GetEntryAssembly() ?? throw new PlanException("there is no entry assembly");
        List<int> entries = Find(program);
        if (entries.Count == 0)
        {
            throw Stale(program);
        }
        for (int index = 0; index < entries.Count; index++)
        {
            if (plan.Sections(entries[index], ProgramKind).Count > 0)
            {
                preloads = plan.Sections(entries[index], PreloadKind);
                considered = plan.Sections(entries[index], LoadEarlyKind).Count > 0 ? new bool[loaded.Length] : null;
                return;
            }
        }
        throw new PlanException("the plan has no instances for this program; plan it with --entry-point");
    }

    /// <summary>Matches the assemblies that were loaded since the last call.</summary>
    public void MatchLoadedAssemblies()
    {
        foreach (Assembly assembly in AppDomain.CurrentDomain.GetAssemblies())
        {
            // In any other context, resolving a reference runs the program's own code.
            if (seen.Contains(assembly)
                || assembly == typeof(Schedule).Assembly
                || AssemblyLoadContext.GetLoadContext(assembly) != AssemblyLoadContext.Default)
            {
                continue;
            }
            seen.Add(assembly);
            List<int> entries = Find(assembly);
            for (int index = 0; index < entries.Count; index++)
            {
                loaded[entries[index]] = assembly.ManifestModule;
            }
            if (entries.Count == 0 && IsNeeded(assembly))
            {
                throw Stale(assembly);
            }
        }
    }

    /// <summary>
    /// Loads a module, if the plan asks for that and the host lists it. Seeking any other would run
    /// the program's own resolvers. Loading runs no code of the module, and it is matched before use.
    /// </summary>
    public bool TryLoadEarly(int module)
    {
        if (considered is null || considered[module])
        {
            return false;
        }
        considered[module] = true;
        string name = NameOf(module);
        string listed = AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES") as string ?? "";
        try
        {
            return listed.Contains(Path.DirectorySeparatorChar.ToString() + name + ".dll", StringComparison.Ordinal)
                && AssemblyLoadContext.Default.LoadFromAssemblyName(new AssemblyName { Name = name }) is not null;
        }
        catch (Exception)
        {
            // The program will hear of it, if it needs the assembly.
            return false;
        }
    }

    /// <summary>The instances to compile, in turn.</summary>
    public Instance?[] Decode()
    {
        var instances = new List<Instance?>();
        for (int index = 0; index < preloads.Count; index++)
        {
            var terms = new Terms(preloads[index], loaded);
            for (int left = preloads[index].Count(); left > 0; left--)
            {
                instances.Add(new Instance(preloads[index], terms, loaded));
            }
        }
        return instances.ToArray();
    }

    private List<int> Find(Assembly assembly)
    {
        if (assembly.IsDynamic || new FileInfo(assembly.Location is "" ? "." : assembly.Location) is not { Exists: true } file)
        {
            return [];
        }
        long length = ((FileInfo?)file.ResolveLinkTarget(true) ?? file).Length;
        return plan.FindModules(assembly.ManifestModule.ModuleVersionId.ToByteArray(), length);
    }

    /// <summary>Whether the instances wait for an assembly of this name.</summary>
    private bool IsNeeded(Assembly assembly)
    {
        string? name = assembly.GetName().Name;
        foreach (Section section in preloads)
        {
            foreach (int module in section.Modules)
            {
                if (loaded[module] is null && NameOf(module) == name)
                {
                    return true;
                }
            }
        }
        return false;
    }

    private string NameOf(int module)
    {
        // A manifest's section has no terms and one record, which starts with the name.
        return plan.Sections(module, ManifestKind) is [var manifest] && manifest.Number() == 0 && manifest.Number() == 1
            ? manifest.Text()
            : throw Section.Undecodable();
    }

    private static PlanException Stale(Assembly assembly) =>
        new("stale plan: it was not made from this " + assembly.ManifestModule.ScopeName + "; plan again");
}
