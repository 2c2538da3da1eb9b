//! Counting what a file holds.

use cilplan_model::{Mvid, Table};
use fixedbitset::FixedBitSet;

use crate::il::Opcode;
use crate::metadata::{Metadata, Openness, rows};
use crate::{Damage, Image};

/// The counts of one managed file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inventory {
    /// The assembly's name, or the module's if it has no manifest.
    pub name: String,
    /// The module version id.
    pub mvid: Mvid,
    /// `TypeDef` rows, `<Module>` included.
    pub types: u64,
    /// `MethodDef` rows.
    pub methods: u64,
    /// Types that have generic parameters.
    pub generic_types: u64,
    /// Methods that have generic parameters.
    pub generic_methods: u64,
    /// `TypeSpec` rows.
    pub type_specs: u64,
    /// `MethodSpec` rows.
    pub method_specs: u64,
    /// `ImplMap` rows.
    pub pinvokes: u64,
    /// `DeclSecurity` rows, less those whose parent does not exist.
    pub decl_security: u64,
    /// `DeclSecurity` rows in the XML form.
    pub decl_security_xml: u64,
    /// Methods with an IL body. A shared body counts for each method that has it.
    pub il_bodies: u64,
    /// Instructions in those bodies.
    pub il_instructions: u64,
    /// `newobj` instructions.
    pub newobj: u64,
    /// Instructions whose operand mentions a generic parameter.
    pub generic_sites: u64,
    /// Methods whose live code cannot be decoded. They are counted as far as they can be.
    pub undecoded_bodies: u64,
}

impl Inventory {
    /// Counts the rows of a file and decodes each of its bodies.
    pub fn of(image: &Image) -> Result<Self, Damage> {
        let metadata = image.metadata();
        let count = |table| u64::from(metadata.count(table));
        let mut inventory = Self {
            name: metadata.name().to_string(),
            mvid: metadata.mvid(),
            types: count(Table::TypeDef),
            methods: count(Table::MethodDef),
            generic_types: generic_owners(metadata, Table::TypeDef),
            generic_methods: generic_owners(metadata, Table::MethodDef),
            type_specs: count(Table::TypeSpec),
            method_specs: count(Table::MethodSpec),
            pinvokes: count(Table::ImplMap),
            ..Self::default()
        };
        for row in metadata.security_rows() {
            inventory.decl_security += 1;
            let first = metadata.blob(row.permission_set()).unwrap_or_default().rest().first();
            inventory.decl_security_xml += u64::from(first.is_some_and(|&byte| byte != b'.'));
        }
        inventory.count_code(image);
        Ok(inventory)
    }

    fn count_code(&mut self, image: &Image) {
        let metadata = image.metadata();
        let (openness, file) = (Openness::of(metadata), &**metadata.file());
        let (mut instructions, mut newobj, mut generic_sites) = (0, 0, 0);
        for method in metadata.tokens(Table::MethodDef) {
            let skimmed = match image.body(method) {
                Ok(None) => continue,
                Ok(Some(body)) => body.skim(file, |opcode, token, offset| {
                    instructions += 1;
                    newobj += u64::from(opcode == Opcode::Newobj);
                    generic_sites += u64::from(openness.is_open(token, offset)?);
                    Ok(())
                }),
                Err(damage) => Err(damage),
            };
            self.il_bodies += 1;
            self.undecoded_bodies += u64::from(skimmed.is_err());
        }
        (self.il_instructions, self.newobj, self.generic_sites) =
            (instructions, newobj, generic_sites);
    }
}

fn generic_owners(metadata: &Metadata, table: Table) -> u64 {
    let owners = metadata.rows::<rows::GenericParam>().map(|row| row.owner());
    let rows: FixedBitSet = owners
        .filter(|&it| it.is(table) && metadata.contains(it))
        .map(|it| it.row() as usize)
        .collect();
    rows.count_ones(..) as u64
}
