//! Generates the unions in `js/names.ts` from the tables that they mirror.
//!
//! Each is a test, which writes its union anew and fails if that changed anything.

/// Goes beside a table, with the name of its type and the names in it.
macro_rules! typescript {
    ($type:ident, $names:expr) => {
        #[test]
        #[expect(non_snake_case)]
        fn $type() {
            $crate::typescript::generate(stringify!($type), &Vec::from_iter($names));
        }
    };
}

#[cfg(test)]
pub fn generate(name: &str, names: &[&str]) {
    use std::{fs, sync::Mutex};

    const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/js/names.ts");
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let (file, opening) = (fs::read_to_string(PATH).unwrap(), format!("export type {name} ="));
    let (before, rest) = file.split_once(&opening).expect("js/names.ts should have the type, with its doc comment");
    let (written, after) = rest.split_once(';').unwrap();
    if !written.split('"').skip(1).step_by(2).eq(names.iter().copied()) {
        fs::write(PATH, format!("{before}{opening} \"{}\";{after}", names.join("\" | \""))).unwrap();
        panic!("{name} in js/names.ts was out of date, and has been written anew. Run `npm run format`.");
    }
}
