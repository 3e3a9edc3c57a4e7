import type { LockedWheel } from "../../packaging/locked-wheel.js";

const HASHES = {
  "contourpy-1.4.0-cp314-cp314-pyemscripten_2026_0_wasm32.whl":
    "fa1b787362a3856e63dd2b89449f6c384d55ee1beb8f94f4bcc871b40f02462c",
  "et_xmlfile-2.0.0-py3-none-any.whl": "7a91720bc756843502c3b7504c77b8fe44217c85c537d85037f0f536151b2caa",
  "msgpack-1.2.4-cp314-cp314-pyemscripten_2026_0_wasm32.whl":
    "06a0657a4110d563255006b7cb7147432f67827144e429c2cdb1c967548d1817",
  "numpy-2.6.0-cp314-cp314-pyemscripten_2026_0_wasm32.whl":
    "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
  "openpyxl-3.1.5-py2.py3-none-any.whl": "5282c12b107bffeef825f4617dc029afaf41d0ea60823bbb665ef3079dc79de2",
  "pydantic_core-2.50.5-cp314-cp314-pyemscripten_2026_0_wasm32.whl":
    "b2910ec0fa5aeb9bef70156f2b79f4783978fdcfaa7b2f1b5d1814458d2e79a1",
  "python_dateutil-4.0.0-py3-none-any.whl": "a5e246f79eb80475e691bf93862cead98decd8a498cf53ba0516fcdc0f50dc1c",
  "threadpoolctl-3.6.0-py3-none-any.whl": "43a0b8fd5a2928500110039e43a5eed8480b918967083ea48dc3ab9f13c4a7fb",
  "typing_extensions-4.16.0-py3-none-any.whl": "481caa481374e813c1b176ada14e97f1f67a4539ce9cfeb3f350d78d6370c2e8",
  "tzdata-2026.6-py2.py3-none-any.whl": "0a10eec6e13ef16b627fabed9a5f2ba61a62b1c67f327305f4e7e412a70b4aec",
};

/** Wheels that their makers publish on PyPI. The runtime fetches them by name, and checks their hashes. */
export function pinned(...names: string[]): LockedWheel[] {
  return Object.entries(HASHES).flatMap(([file, sha256]) => {
    const [project = "", version = ""] = file.split("-");
    const name = project.replaceAll("_", "-");
    return names.includes(name) ? [{ name, version, file, sha256 }] : [];
  });
}
