"use strict";

document.addEventListener("click", (event) => event.target.closest(".importer [data-dismiss]")?.parentElement.remove());
