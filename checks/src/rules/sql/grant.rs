//! What SQL Server's permission sets grant.

use cilplan_model::permission::{Permission, PermissionSet, SecurityFlags};
use cilplan_model::{Primitive, Type};

use super::calls::Callee;
use crate::Target;

const EXTERNAL_FLAGS: SecurityFlags = SecurityFlags::Execution
    .union(SecurityFlags::Assertion)
    .union(SecurityFlags::ControlPrincipal)
    .union(SecurityFlags::SerializationFormatter);

/// The other classes of which `EXTERNAL_ACCESS` has all or a part.
const EXTERNAL_CLASSES: [&str; 12] = [
    "System.Diagnostics.EventLogPermission",
    "System.Net.DnsPermission",
    "System.Net.Mail.SmtpPermission",
    "System.Net.NetworkInformation.NetworkInformationPermission",
    "System.Net.SocketPermission",
    "System.Net.WebPermission",
    "System.Security.Permissions.EnvironmentPermission",
    "System.Security.Permissions.FileIOPermission",
    "System.Security.Permissions.KeyContainerPermission",
    "System.Security.Permissions.RegistryPermission",
    "System.Security.Permissions.StorePermission",
    "System.Transactions.DistributedTransactionPermission",
];

/// Whether a permission is certainly not granted. A class that is granted in part passes.
pub(super) fn is_refused(permission: &Permission, target: Target) -> bool {
    let is_external = target == Target::SqlExternal;
    let flags = if is_external { EXTERNAL_FLAGS } else { SecurityFlags::Execution };
    match (permission, permission.class()) {
        _ if !permission.is_code_access() => false,
        (Permission::Security(_), _) => PermissionSet::from(flags).covers(permission).is_no(),
        (_, Some("System.Data.SqlClient.SqlClientPermission")) => false,
        // Its flags are computed.
        (_, Some("System.Security.Permissions.SecurityPermission")) => false,
        (_, Some(class)) => !(is_external && EXTERNAL_CLASSES.contains(&class)),
        (_, None) => true,
    }
}

/// Whether a connection string asks for the connection of the session that runs the code.
pub(super) fn is_context_connection(text: &str) -> bool {
    text.to_lowercase().split(';').filter_map(|pair| pair.split_once('=')).any(|(key, value)| {
        key.trim() == "context connection"
            && matches!(value.trim().trim_matches(['\'', '"']), "true" | "yes")
    })
}

/// What a method of the framework does that only `UNSAFE` allows.
pub(super) fn unsafe_operation(callee: &Callee) -> Option<&'static str> {
    const NATIVE: [&str; 10] = [
        "Alloc",
        "Copy",
        "Free",
        "GetDelegateFor",
        "GetFunctionPointerFor",
        "PtrTo",
        "Read",
        "StringTo",
        "StructureToPtr",
        "Write",
    ];
    let (class, method) = callee.name.rsplit_once("::")?;
    let starts_with = |prefixes: &[&str]| prefixes.iter().any(|it| method.starts_with(it));
    Some(match (class, method) {
        ("System.Runtime.InteropServices.Marshal", _) if starts_with(&NATIVE) => {
            "use native memory or code"
        }
        ("System.Runtime.InteropServices.GCHandle", "Alloc") => "use native memory or code",
        ("System.Environment", "Exit" | "FailFast" | "set_CurrentDirectory")
        | ("System.IO.Directory", "SetCurrentDirectory") => "control the process",
        ("System.Net.Sockets.Socket", "Bind" | "Listen")
        | ("System.Net.Sockets.TcpListener" | "System.Net.HttpListener", "Start") => {
            "accept connections"
        }
        (
            "System.Data.Odbc.OdbcConnection"
            | "System.Data.OleDb.OleDbConnection"
            | "System.Data.OracleClient.OracleConnection",
            ".ctor",
        ) => "use another data provider",
        ("System.AppDomain", "CreateDomain" | "Unload") => "control domains",
        (
            "System.Threading.Thread",
            "Abort" | "ResetAbort" | "Interrupt" | "Suspend" | "Resume",
        ) => "control threads",
        ("Microsoft.Win32.Registry" | "Microsoft.Win32.RegistryKey", _)
            if starts_with(&["SetValue", "CreateSubKey", "Delete"]) =>
        {
            "change the registry"
        }
        _ => return None,
    })
}

/// What a method of the framework uses that only `EXTERNAL_ACCESS` grants.
pub(super) fn external_resource(callee: &Callee) -> Option<&'static str> {
    let takes_string = callee.first_parameter == Some(Type::Primitive(Primitive::String));
    let (class, method) = callee.name.rsplit_once("::")?;
    if matches!(class, "Microsoft.Win32.Registry" | "Microsoft.Win32.RegistryKey") {
        return matches!(method, "GetValue" | "OpenSubKey" | "OpenBaseKey")
            .then_some("the registry");
    }
    Some(match (class.strip_prefix("System.")?, method) {
        ("IO.File" | "IO.Directory", _)
        | ("IO.Path", "GetFullPath" | "GetTempFileName" | "GetTempPath") => "files",
        (
            "IO.FileStream" | "IO.FileInfo" | "IO.DirectoryInfo" | "IO.StreamReader"
            | "IO.StreamWriter",
            ".ctor",
        ) if takes_string => "files",
        ("Xml.XmlDocument" | "Xml.Linq.XDocument" | "Xml.Linq.XElement", "Load" | "Save")
        | ("Xml.XmlReader" | "Xml.XmlWriter", "Create")
        | ("Data.DataSet" | "Data.DataTable", "ReadXml" | "WriteXml")
            if takes_string =>
        {
            "files"
        }
        ("Threading.Thread", "set_CurrentPrincipal")
        | ("Security.Principal.WindowsIdentity", "GetCurrent") => "the principal",
        ("Net.Dns", _)
        | ("Net.WebRequest", "Create" | "CreateHttp")
        | (
            "Net.WebClient"
            | "Net.Mail.SmtpClient"
            | "Net.NetworkInformation.Ping"
            | "Net.Sockets.Socket"
            | "Net.Sockets.TcpClient"
            | "Net.Sockets.UdpClient",
            ".ctor",
        ) => "the network",
        (
            "Environment",
            "GetEnvironmentVariable"
            | "GetEnvironmentVariables"
            | "SetEnvironmentVariable"
            | "ExpandEnvironmentVariables"
            | "GetFolderPath"
            | "get_CurrentDirectory"
            | "get_MachineName"
            | "get_UserName"
            | "get_UserDomainName",
        ) => "the environment",
        (
            "Runtime.Serialization.Formatters.Binary.BinaryFormatter",
            "Serialize" | "Deserialize",
        ) => "a formatter",
        ("Diagnostics.EventLog", _) => "the event log",
        ("Security.Cryptography.X509Certificates.X509Store", "Open") => "a certificate store",
        _ => return None,
    })
}
