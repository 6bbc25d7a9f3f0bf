//! Files in S3-compatible object storage.

use std::path::Path;

pub(crate) use store::{list, range, stamp};

const SCHEME: &str = "s3://";

pub(crate) fn is_url(path: &Path) -> bool {
    path.to_str().is_some_and(|path| path.starts_with(SCHEME))
}

#[cfg(feature = "s3")]
mod store {
    use std::collections::BTreeMap;
    use std::io;
    use std::ops::Range;
    use std::path::{Path, PathBuf};
    use std::sync::{Arc, Mutex, OnceLock, PoisonError, mpsc};
    use std::time::Duration;

    use futures::TryStreamExt;
    use object_store::aws::{AmazonS3, AmazonS3Builder};
    use object_store::path::Path as Key;
    use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};

    use super::SCHEME;
    use crate::file::Stamp;

    /// Without one of these, requests are unsigned, so that nothing asks an instance's metadata service.
    const CREDENTIALS: [&str; 3] =
        ["AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"];

    /// The object at a URL, or else those under it.
    pub(crate) fn list(url: &Path) -> io::Result<Vec<PathBuf>> {
        let (bucket, store, key) = locate(url)?;
        let under: Vec<_> = wait(async move { store.list(Some(&key)).try_collect().await })?;
        if under.is_empty() {
            return stamp(url).map(|_| vec![url.into()]);
        }
        let mut urls: Vec<PathBuf> =
            under.iter().map(|object| format!("{SCHEME}{bucket}/{}", object.location).into()).collect();
        urls.sort();
        Ok(urls)
    }

    pub(crate) fn stamp(url: &Path) -> io::Result<Stamp> {
        let (_, store, key) = locate(url)?;
        let object = wait(async move { store.head(&key).await })?;
        let modified = format!("{} {}", object.last_modified, object.e_tag.unwrap_or_default());
        Ok(Stamp { size: object.size, modified, version: String::new() })
    }

    pub(crate) fn range(url: &Path, range: Range<u64>) -> io::Result<Vec<u8>> {
        if range.is_empty() {
            return Ok(Vec::new());
        }
        let (_, store, key) = locate(url)?;
        Ok(wait(async move { store.get_range(&key, range).await })?.into())
    }

    fn locate(url: &Path) -> io::Result<(String, Arc<AmazonS3>, Key)> {
        static BUCKETS: Mutex<BTreeMap<String, Arc<AmazonS3>>> = Mutex::new(BTreeMap::new());
        let url = url.to_string_lossy();
        let rest = url.trim_start_matches(SCHEME);
        let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
        let mut buckets = BUCKETS.lock().unwrap_or_else(PoisonError::into_inner);
        if !buckets.contains_key(bucket) {
            let retry = RetryConfig { max_retries: 3, retry_timeout: Duration::from_secs(20), ..Default::default() };
            let is_anonymous = CREDENTIALS.iter().all(|name| std::env::var_os(name).is_none());
            let store = AmazonS3Builder::from_env().with_bucket_name(bucket).with_retry(retry);
            buckets.insert(bucket.into(), Arc::new(store.with_skip_signature(is_anonymous).build()?));
        }
        Ok((bucket.into(), buckets[bucket].clone(), Key::parse(key).map_err(io::Error::other)?))
    }

    /// Waits on a channel rather than on the runtime, so that the caller may itself be inside a runtime.
    fn wait<T: Send + 'static>(work: impl Future<Output = object_store::Result<T>> + Send + 'static) -> io::Result<T> {
        static RUNTIME: OnceLock<io::Result<tokio::runtime::Runtime>> = OnceLock::new();
        let runtime = RUNTIME.get_or_init(tokio::runtime::Runtime::new).as_ref();
        let (sender, receiver) = mpsc::channel();
        runtime.map_err(|error| io::Error::from(error.kind()))?.spawn(async move { sender.send(work.await).is_ok() });
        Ok(receiver.recv().map_err(io::Error::other)??)
    }
}

#[cfg(not(feature = "s3"))]
mod store {
    use std::io;
    use std::ops::Range;
    use std::path::{Path, PathBuf};

    fn unsupported<T>() -> io::Result<T> {
        Err(io::Error::other("this build has no object storage: install tieout with --features cluster"))
    }

    pub(crate) fn list(_url: &Path) -> io::Result<Vec<PathBuf>> {
        unsupported()
    }

    pub(crate) fn stamp(_url: &Path) -> io::Result<crate::file::Stamp> {
        unsupported()
    }

    pub(crate) fn range(_url: &Path, _range: Range<u64>) -> io::Result<Vec<u8>> {
        unsupported()
    }
}
