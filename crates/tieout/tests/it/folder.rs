//! A folder of small files to hold conversations over.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use tempfile::TempDir;
use tieout::{Conversation, Options, Reply, Sources};

pub const ORDERS: &str = "\
date,region,product,sales,refunds
2023-02-28,West,Desk,100,10
2023-05-01,North West,Desk,40,0
2023-06-01,Côte d'Azur,Lamp,7,1
2024-02-29,West,Lamp,200,30
2024-07-01,North West,Desk,90,5
2024-08-01,Côte d'Azur,Lamp,9,0
2025-01-01,West,Desk,400,0
";

pub struct Folder(TempDir);

impl Folder {
    pub fn with_orders() -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("orders.csv", ORDERS);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.corrections = Some(self.path("tieout.toml"));
        options
    }

    pub fn open(&self, name: &str) -> Result<Sources, tieout::Reason> {
        Sources::open([self.path(name)], &self.options())
    }

    pub fn talk(&self) -> Conversation {
        Conversation::new(&self.open("orders.csv").unwrap(), &self.options()).unwrap()
    }
}

#[track_caller]
pub fn value(reply: Reply) -> Value {
    reply.answer.unwrap_or_else(|| panic!("{}: {:?}", reply.question, reply.reason)).value
}
