"""Why an agent cannot use a page, and what its user can do about it."""

from typing import NamedTuple

from mobile_shell.model.diagnosis import Diagnosis
from mobile_shell.words import local, t


class Explanation(NamedTuple):
    why: str
    advice: str


def explain(diagnosis: Diagnosis) -> Explanation:
    site, detail = diagnosis.origin.partition("//")[2], diagnosis.detail
    elsewhere = t("Open it in Pagewire's desktop window or phone app.", "请用 Pagewire 的桌面窗口或手机应用打开。")
    again = t("Check your network or VPN, and try again.", "请检查网络或 VPN 后重试。")
    not_loaded = t("This page did not load", "页面加载失败")
    no_tools = t("This page offers no tools to an agent.", "此页面没有向智能体提供工具。")
    unchanged = t(
        " Or use page tools, in Pagewire's desktop window, phone app or browser extension.",
        "也可以在 Pagewire 的桌面窗口、手机应用或浏览器扩展中使用页面工具。",
    )
    match diagnosis.cause:
        case "needs_login":
            why = t("This app wants you to sign in.", "此应用需要登录。")
            return Explanation(
                why, t("Sign in on its page, so that your agent can use it.", "请在其页面上登录，智能体才能使用。")
            )
        case "login_elsewhere":
            why = t(f"The page went to {site}.", f"页面已跳转到 {site}。")
            return Explanation(
                why, t("Sign in there if you trust it, or go back.", "如果信任该网站请登录，否则请后退。")
            )
        case "login_refuses_frames":
            return Explanation(
                t(f"The sign-in at {site} cannot show here.", f"{site} 的登录页无法在此显示。"), elsewhere
            )
        case "login_changed":
            why = t("The login changed after this page loaded.", "页面加载后，登录身份已变化。")
            return Explanation(why, t("Reload it to go on.", "请重新加载后继续。"))
        case "refuses_frames":
            return Explanation(t("This site cannot show in a browser", "此网站无法在浏览器中显示"), elsewhere)
        case "no_tools":
            advice = t(
                "Try another page of the app. If none has tools, ask its owner to add them.",
                "请试试该应用的其他页面；如果都没有，请联系应用负责人添加。",
            )
            return Explanation(no_tools, advice)
        case "engine_failed":
            advice = t(
                f"Load the page again. If that does not help, tell your IT department this: {detail}",
                f"请重新加载页面。如果仍未解决，请将以下信息告知 IT 部门：{detail}",
            )
            return Explanation(t("This app's tools did not start.", "此应用的工具未能启动。"), advice)
        case "old_script":
            why = t(
                "This app's own Pagewire is too old for page tools and adapters.",
                "此应用自带的 Pagewire 版本过旧，不支持页面工具和适配器。",
            )
            return Explanation(why, t("Ask the app's owner to update it.", "请联系应用负责人更新。"))
        case "no_script":
            advice = t(
                "The app does not load Pagewire here. Ask its owner to add it.",
                "该应用在此页面没有加载 Pagewire，请联系应用负责人添加。",
            )
            return Explanation(no_tools, advice + unchanged)
        case "not_joined":
            advice = t(
                "If it asks you to sign in, do so. Otherwise ask the app's owner to add Pagewire to it.",
                "如果页面要求登录，请先登录；否则请联系应用负责人接入 Pagewire。",
            )
            return Explanation(no_tools, advice + unchanged)
        case "shell_not_listed":
            why = t("This app has Pagewire, but does not allow this window.", "此应用已接入 Pagewire，但未允许此窗口。")
            advice = t(
                f'Use the desktop window or the phone app, or ask its owner to add data-shell="{detail}" to its tag.',
                f'请改用桌面窗口或手机应用，或联系应用负责人在标签中添加 data-shell="{detail}"。',
            )
            return Explanation(why, advice)
        case "http_error":
            advice = t(
                f"{site} answered with the error {detail}. Check the address, or try again later.",
                f"{site} 返回了错误 {detail}。请检查网址，或稍后重试。",
            )
            return Explanation(not_loaded, advice)
        case "certificate":
            why = t(f"The certificate of {site} is not trusted", f"{site} 的证书不受信任")
            return Explanation(why, local(diagnosis.problem) or t("Tell your IT department.", "请联系 IT 部门。"))
        case "unreachable" | "load_failed":
            return Explanation(not_loaded, local(diagnosis.problem) or f"{again} ({detail})")
        case "not_allowed":
            advice = t('Press "Allow" at the top of this panel.', "请点击此面板顶部的“允许”。")
            return Explanation(t(f"Pagewire is not allowed on {site} yet", f"尚未允许 Pagewire 访问 {site}"), advice)
        case "left_app":
            why = t("The tab went to another site.", "标签页已跳转到其他网站。")
            return Explanation(
                why, t("Sign in there if you trust it, or go back.", "如果信任该网站请登录，否则请后退。")
            )
        case "timed_out":
            return Explanation(t("This page took too long to load", "页面加载超时"), again)
        case "silent":
            return Explanation(t("This page does not answer", "页面没有响应"), t("Load it again.", "请重新加载。"))
    return Explanation(not_loaded, t("Load it again.", "请重新加载。"))
