// Comforts for the inbox's forms. The server checks everything again.

// A page that answers a refused form reloads as itself, and not by sending the form again.
const address = document.querySelector("[data-address]")?.dataset.address;
if (address && address !== location.pathname) history.replaceState(null, "", address);

document.querySelector("dialog[data-reopen]")?.showModal();

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  // Older browsers do not know the attribute command.
  if (button?.hasAttribute("commandfor") && !("commandForElement" in button)) {
    const dialog = document.getElementById(button.getAttribute("commandfor"));
    if (dialog.open) dialog.close();
    else dialog.showModal();
  }
  if (button?.name === "reason") {
    const comment = button.form.elements.comment;
    const lacking = "needsComment" in button.dataset && !comment.value.trim();
    comment.setCustomValidity(lacking ? "Say in a few words what the reason is." : "");
  }
});

document.addEventListener("change", (event) => {
  if (event.target.matches("[data-instant] select")) event.target.form.requestSubmit();
});

// A second click on a slow connection would be refused as too late, and hide that the first had worked.
let sent = 0;
addEventListener("pageshow", () => (sent = 0));
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (Date.now() - sent < 5000) event.preventDefault();
  else sent = Date.now();
});

// Days begin and end where the person is.
for (const day of document.querySelectorAll("[data-days-later]")) {
  day.form.addEventListener("formdata", ({ formData }) => {
    const midnight = new Date(day.value + "T00:00");
    midnight.setDate(midnight.getDate() + Number(day.dataset.daysLater));
    formData.set(day.name + "_offset", midnight.getTimezoneOffset());
  });
}

// A draft is sent by a person, from another program. Text with marks in it would not be copied as it is.
for (const passage of document.querySelectorAll("[data-copy] .passage:not(:has(mark))")) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "button quiet copy", textContent: "Copy the text" });
  button.onclick = () => navigator.clipboard.writeText(passage.textContent).then(() => (button.textContent = "Copied"));
  passage.after(button);
}
