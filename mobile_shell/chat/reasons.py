"""Why Pagewire failed a call, for the user. A failure's own sentence is in English, and advises an agent."""

from mobile_shell.words import t
from pagewire.wire.failures import Code


def reason(code: Code, sentence: str) -> str:
    """`sentence` is the failure's own. It follows where only it can name the value to correct."""
    reasons: dict[Code, str] = {
        "app_error": t("The app reported an error.", "应用报告了错误。"),
        "away": t("The app does not answer. Is it open and online?", "应用没有响应，请确认它已打开且在线。"),
        "bad_result": t("It ran, but its result cannot be shown.", "已执行，但其结果无法显示。"),
        "bad_state": t("The app no longer waited for that answer.", "应用已不再等待该回答。"),
        "busy": t("The app is busy. Try again in a moment.", "应用正忙，请稍后再试。"),
        "cancelled": t("It was stopped in the app.", "已在应用中停止。"),
        "closed": t("The app was closed, or its share ended.", "应用已关闭，或其共享已结束。"),
        "denied": t("It was not allowed.", "未获允许。"),
        "internal": t("Something went wrong in Pagewire or in the app.", "Pagewire 或应用出错了。"),
        "invalid": t("These details do not fit.", "填写的内容不符合要求。"),
        "lapsed": t("Nobody approved it in time.", "没有人及时批准。"),
        "limit": t("It is too large, or took too long.", "内容过大，或耗时过长。"),
        "lost": t("The app's answer was lost.", "应用的响应丢失了。"),
        "no_tool": t("The app does not offer this now.", "应用目前不提供此工具。"),
        "paused": t("Agents are paused in the app. Resume them there.", "应用中已暂停智能体，请在那里恢复。"),
        "read_only": t("This share can only look things up.", "此共享只能查询，不能更改。"),
        "tool_changed": t("The tool changed in the meantime.", "该工具在此期间发生了变化。"),
        "unavailable": t(
            "The app is not ready. Look at its page: it may need you to sign in.",
            "应用尚未就绪，请查看它的页面，可能需要登录。",
        ),
    }
    return f"{reasons[code]} {sentence}" if code == "invalid" else reasons[code]
